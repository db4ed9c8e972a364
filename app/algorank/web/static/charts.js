// Draws each element that has a `data-figure`. plotly.js is large, so it is loaded on first use.

const CONFIG = { displayModeBar: false, responsive: true, showTips: false };
const NARROW = 420; // pixels; below it, names on an axis are cut so that the plot keeps its room
const NAME_WIDTH = 13; // pixels that a name takes along an axis when it stands upright
const drawn = new WeakMap();
let loading;

export async function drawCharts(root) {
  for (const chart of root.querySelectorAll("[data-figure]")) {
    if (drawn.get(chart) === chart.dataset.figure) continue;
    const Plotly = await (loading ??= loadPlotly());
    if (!chart.isConnected) continue;
    drawn.set(chart, chart.dataset.figure);
    const { data, layout } = JSON.parse(chart.dataset.figure);
    const { shortText } = layout.yaxis;
    if (shortText && chart.clientWidth < NARROW) layout.yaxis.ticktext = shortText;
    const { roomForNames, tickvals } = layout.xaxis;
    if (roomForNames && NAME_WIDTH * tickvals.length <= 0.6 * chart.clientWidth) {
      Object.assign(layout.xaxis, { showticklabels: true, ticktext: layout.xaxis.shortText, title: undefined });
      layout.height += roomForNames;
    }
    chart.style.height = `${layout.height}px`;
    await Plotly.react(chart, data, { ...layout, template: { layout: look() } }, CONFIG);
  }
}

function loadPlotly() {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = document.documentElement.dataset.plotly;
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      loading = undefined;
      reject(new Error("plotly.js did not load."));
    };
    document.head.append(script);
  });
}

function look() {
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  const axis = {
    automargin: true,
    fixedrange: true, // so that a finger on a chart scrolls the page
    zeroline: false,
    ticks: "",
    gridcolor: colour("line"),
    linecolor: colour("muted"),
    tickcolor: colour("muted"),
    ticklabelstandoff: 6,
    title: { standoff: 10, font: { size: 12 } },
  };
  return {
    font: { family: style.fontFamily, size: 12, color: colour("muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 8, r: 8, t: 12, b: 8 },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    hoverlabel: {
      align: "left",
      bgcolor: colour("card"),
      bordercolor: colour("edge"),
      font: { family: style.fontFamily, color: colour("text") },
    },
    xaxis: axis,
    yaxis: axis,
  };
}
