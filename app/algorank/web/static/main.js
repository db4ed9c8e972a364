// The server writes all HTML. These modules draw its charts, keep it fresh and send its forms.
import { drawCharts } from "./charts.js";
import { restoreAnswer } from "./forms.js";
import { keepLive } from "./live.js";
import "./snippets.js";

restoreAnswer();
drawCharts(document);
keepLive();
// A page that the browser kept whole would come back with old figures and a busy form.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
