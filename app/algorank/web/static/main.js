// The server writes all HTML. These modules draw its charts, keep it fresh and send its forms.
import { drawCharts } from "./charts.js";
import "./forms.js";
import { keepLive } from "./live.js";

drawCharts(document);
keepLive();
