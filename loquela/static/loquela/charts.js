// Draws each figure that the `chart` tag has placed, when it is about to come into view, and offers it for download.
(() => {
  const config = { responsive: true, displayModeBar: false, showSendToCloud: false };

  const watcher = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
    { rootMargin: "2000px" },
  );

  async function draw(chart) {
    watcher.unobserve(chart);
    if (chart.dataset.drawn) return;
    chart.dataset.drawn = "yes";
    const source = chart.querySelector("script").textContent;
    const { data, layout } = JSON.parse(source);
    const plot = chart.appendChild(document.createElement("div"));
    chart.append(downloads(plot, chart.getAttribute("aria-label"), () => JSON.parse(source)));
    await Plotly.newPlot(plot, data, layout, config);
    if (layout.meta?.cellAddress) {
      plot.classList.add("clickable");
      plot.on("plotly_click", ({ points: [{ x, y }] }) => location.assign(`${layout.meta.cellAddress}?true=${y}&placed=${x}`));
    }
  }

  function downloads(plot, title, figure) {
    const filename = title.toLowerCase().replace(/[^a-z0-9]+/g, "-");
    const image = (format, scale) => () => Plotly.downloadImage(plot, { format, scale, filename, width: null, height: null });
    const table = () => {
      const href = URL.createObjectURL(new Blob(["\ufeff" + csv(figure())], { type: "text/csv" }));
      Object.assign(document.createElement("a"), { href, download: `${filename}.csv` }).click();
    };
    const bar = Object.assign(document.createElement("div"), { className: "downloads" });
    const formats = [["SVG", image("svg", 1)], ["PNG", image("png", 3)]];
    // A person's own age or score leaves only in the study's tables, as its administrator allows.
    if (!figure().layout.meta?.personal) formats.push(["CSV", table]);
    for (const [textContent, onclick] of formats) {
      const ariaLabel = `Download ${textContent}: ${title}`;
      bar.append(Object.assign(document.createElement("button"), { type: "button", textContent, ariaLabel, onclick }));
    }
    return bar;
  }

  function csv({ data, layout }) {
    // Rows and categories are drawn by number, and named by the axis's ticks.
    const named = (axis, value) => axis?.ticktext?.[axis.tickvals.indexOf(Math.round(value))] ?? value;
    const rows = [["series", "x", "y", "value", "low", "high"]];
    for (const trace of data) {
      const point = (x, y, ...rest) => rows.push([trace.name, named(layout.xaxis, x), named(layout.yaxis, y), ...rest]);
      const [bars, along] = trace.error_x ? [trace.error_x, trace.x] : [trace.error_y, trace.y];
      const ends = (n) => (bars?.array ? [along[n] - (bars.arrayminus ?? bars.array)[n], along[n] + bars.array[n]] : []);
      if (trace.z) (trace.meta?.counts ?? trace.z).forEach((line, y) => line.forEach((value, x) => point(trace.x?.[x] ?? x, trace.y?.[y] ?? y, value)));
      else (trace.x ?? trace.y ?? []).forEach((_, n) => point(trace.x?.[n], trace.y?.[n], null, ...ends(n)));
    }
    return rows.map((row) => row.map(cell).join(",")).join("\r\n");
  }

  function cell(value) {
    if (typeof value !== "string") return value ?? "";
    const text = value.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&").trim();
    return `"${text.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  }

  const watch = () => document.querySelectorAll(".chart:not([data-drawn])").forEach((chart) => watcher.observe(chart));
  watch();
  document.addEventListener("htmx:afterSettle", watch);
  window.addEventListener("beforeprint", () => document.querySelectorAll(".chart").forEach(draw));
  if (document.body.classList.contains("report")) document.querySelectorAll(".chart").forEach(draw);
})();
