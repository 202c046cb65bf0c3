// Draws each figure that the `chart` tag has placed, when it is about to come into view.
const config = { responsive: true, displaylogo: false, showSendToCloud: false, modeBarButtons: [["toImage"]] };

const watcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
  { rootMargin: "2000px" },
);

function draw(chart) {
  watcher.unobserve(chart);
  if (chart.dataset.drawn) return;
  chart.dataset.drawn = "yes";
  const { data, layout } = JSON.parse(chart.querySelector("script").textContent);
  Plotly.newPlot(chart, data, layout, config);
}

const watch = () => document.querySelectorAll(".chart:not([data-drawn])").forEach((chart) => watcher.observe(chart));
watch();
document.addEventListener("htmx:afterSettle", watch);
window.addEventListener("beforeprint", () => document.querySelectorAll(".chart").forEach(draw));
