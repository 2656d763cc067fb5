// Draws each chart as it nears the screen, so that a long page opens at once.
"use strict";

const charts = [...document.querySelectorAll(".chart")];
const drawn = new Set();
const timelines = new Set();
// On a touch screen, a drag must scroll the page.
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

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { isIntersecting, target } of entries) {
      if (isIntersecting && !drawn.has(target)) draw(target);
    }
  },
  { rootMargin: "600px" },
);
charts.forEach((chart) => watcher.observe(chart));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawn.forEach(draw));
addEventListener("beforeprint", () => charts.forEach(draw));
