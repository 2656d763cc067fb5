// Draws each chart as it nears the screen, so that a long page opens at once.
"use strict";

const charts = [...document.querySelectorAll(".chart")];
const drawn = new Set();
const timelines = new Set();
// On a touch screen, a drag must scroll the page, so buttons zoom in its place.
const canDrag = matchMedia("(any-pointer: fine)").matches;
let zoom = null;

function draw(chart) {
  const theme = getComputedStyle(chart);
  const colour = (name) => {
    const [variable, alpha = ""] = name.split("/");
    return theme.getPropertyValue(variable).trim() + alpha;
  };
  const { data, layout, timeline } = JSON.parse(
    chart.nextElementSibling.textContent,
    (key, value) => (key.endsWith("color") ? colour(value) : value),
  );
  if (timeline && zoom) layout.xaxis.range = [...zoom];
  const font = { family: theme.fontFamily, size: 11, color: colour("--muted") };
  Object.assign(layout, {
    font,
    showlegend: false,
    dragmode: canDrag && "zoom",
    paper_bgcolor: colour("--card"),
    plot_bgcolor: colour("--card"),
    hoverlabel: { namelength: -1, bgcolor: colour("--card"), font: { color: colour("--ink") } },
  });
  const doubleClick = !timeline && "reset";
  Plotly.react(chart, data, layout, { displayModeBar: false, responsive: true, showTips: false, doubleClick });
  if (timeline && !drawn.has(chart)) {
    timelines.add(chart);
    chart.on("plotly_doubleclick", () => zoomTo(null));
    chart.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change || "xaxis.range[1]" in change) zoomTo([...chart.layout.xaxis.range]);
    });
  }
  drawn.add(chart);
}

function zoomTo(range) {
  zoom = range;
  setTimeout(() => timelines.forEach(draw));
}

// For each key: the factor on the visible span, and the shift as a share of that span.
const KEY_MOVES = { "+": [0.5, 0], "=": [0.5, 0], "-": [2, 0], ArrowLeft: [1, -0.25], ArrowRight: [1, 0.25] };

function takeKey(event) {
  // With a modifier, these keys belong to the browser's own zoom and history.
  if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in KEY_MOVES || event.key === "0")) return;
  event.preventDefault();
  moveView(event.currentTarget, event.key);
}

function moveView(chart, key) {
  const move = KEY_MOVES[key];
  if (!drawn.has(chart)) draw(chart);
  if (!move) return timelines.has(chart) ? zoomTo(null) : draw(chart);
  const [factor, shift] = move;
  const [start, end] = (timelines.has(chart) && zoom) || chart.layout.xaxis.range;
  const middle = (start + end) / 2 + shift * (end - start);
  const half = (factor * (end - start)) / 2;
  const range = [middle - half, middle + half];
  if (timelines.has(chart)) zoomTo(range);
  else Plotly.relayout(chart, { "xaxis.range": range });
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { isIntersecting, target } of entries) {
      if (isIntersecting && !drawn.has(target)) draw(target);
    }
  },
  { rootMargin: "600px" },
);
for (const chart of charts) {
  watcher.observe(chart);
  chart.addEventListener("keydown", takeKey);
  for (const button of chart.parentElement.querySelectorAll("button")) {
    button.addEventListener("click", () => moveView(chart, button.dataset.key));
  }
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawn.forEach(draw));
addEventListener("beforeprint", () => {
  for (const part of document.querySelectorAll(".part")) part.open = true;
  charts.forEach(draw);
});
