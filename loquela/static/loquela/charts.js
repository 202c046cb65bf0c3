// Draws each figure that the `chart` tag has placed, when it is about to come into view, and offers it for download.
(() => {
  const config = { displayModeBar: false, showSendToCloud: false };
  const LETTER = 6.6, LINE = 15; // in pixels, at the figures' font size
  const LEAST_HEIGHT = 130; // below it, Plotly lets an axis's title run into its ticks

  const watcher = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
    { rootMargin: "2000px" },
  );

  async function draw(chart) {
    watcher.unobserve(chart);
    if (chart.dataset.drawn) return;
    chart.dataset.drawn = "yes";
    const source = chart.querySelector("script").textContent;
    const { layout } = JSON.parse(source);
    const plot = chart.appendChild(document.createElement("div"));
    chart.append(downloads(plot, chart.getAttribute("aria-label"), () => JSON.parse(source)));
    let drawnAt;
    const fit = () => {
      const width = Math.floor(chart.clientWidth) || drawnAt || 600; // a hidden figure has no width yet
      if (width === drawnAt) return;
      drawnAt = width;
      const figure = JSON.parse(source);
      return Plotly.react(plot, figure.data, fitted(figure.layout, width), config);
    };
    await fit();
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(chart);
    if (layout.meta?.cellAddress) {
      plot.classList.add("clickable");
      plot.on("plotly_click", ({ points: [{ x, y }] }) => location.assign(`${layout.meta.cellAddress}?true=${y}&placed=${x}`));
    }
  }

  // Plotly cuts off a title or a label that is too long for the figure, so they are broken into lines first.
  function fitted(layout, width) {
    const { xaxis, yaxis } = layout;
    let labels = 40;
    if (yaxis?.ticktext) {
      const lines = yaxis.ticktext.map((label) => broken(label, 0.42 * width));
      yaxis.ticktext = lines.map((each) => each.join("<br>"));
      labels = LETTER * Math.max(0, ...lines.flat().map((line) => line.length));
      const tallest = Math.max(1, ...lines.map((each) => each.length));
      layout.height = Math.max(layout.height, 64 + lines.length * (tallest * LINE + 4), LEAST_HEIGHT);
    }
    if (xaxis?.title?.text) {
      const lines = broken(xaxis.title.text, width - labels - 40);
      xaxis.title.text = lines.join("<br>");
      layout.height += (lines.length - 1) * LINE;
    }
    if (layout.title?.text) {
      const given = layout.title.text.split("<br>");
      const lines = given.flatMap((line) => broken(line, 1.1 * width)); // its font is smaller
      const added = (lines.length - given.length + (layout.showlegend && width < 420)) * LINE;
      layout.title.text = lines.join("<br>");
      layout.margin.t += added;
      layout.height += added;
    }
    if (yaxis?.title?.text) yaxis.title.text = broken(yaxis.title.text, layout.height - 80).join("<br>");
    return { ...layout, width };
  }

  function broken(text, room) {
    const lines = [];
    for (const word of String(text).split(" ")) {
      const joined = `${lines.at(-1)} ${word}`;
      if (lines.length && (!word || joined.length * LETTER <= room)) lines[lines.length - 1] = joined;
      else lines.push(word);
    }
    return lines;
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

  // One row a point. Columns are named after the axes, and those that hold nothing are left out.
  function csv({ data, layout: { xaxis, yaxis, meta } }) {
    // A figure may bring its own table, and the filters that it was drawn with.
    const filters = Object.entries(meta?.filters ?? {});
    const lines = (rows) =>
      rows.map((row, n) => [...row, ...filters.map(([name, value]) => (n ? value : `filter_${name}`))].map(cell).join(",")).join("\r\n");
    if (meta?.table) return lines(meta.table);
    // Rows and categories are drawn by number, and named by the axis's ticks.
    const named = (axis, value) => axis?.ticktext?.[axis.tickvals.indexOf(Math.round(value))] ?? value;
    const points = [];
    for (const trace of data.filter((each) => !each.meta?.decoration)) {
      const point = (x, y, rest) => points.push({ series: trace.name, x: named(xaxis, x), y: named(yaxis, y), ...rest });
      const [bars, along] = trace.error_x ? [trace.error_x, trace.x] : [trace.error_y, trace.y];
      const ends = (n) =>
        bars?.array
          ? { low: along[n] - (bars.arrayminus ?? bars.array)[n], high: along[n] + bars.array[n] }
          : { low: trace.meta?.low?.[n], high: trace.meta?.high?.[n] };
      if (trace.z) (trace.meta?.counts ?? trace.z).forEach((line, y) => line.forEach((value, x) => point(trace.x?.[x] ?? x, trace.y?.[y] ?? y, { value })));
      else (trace.x ?? trace.y ?? []).forEach((_, n) => point(trace.x?.[n], trace.y?.[n], ends(n)));
    }
    const title = (axis, otherwise) => axis?.title?.text?.replace(", with its 95% interval", "") || otherwise;
    const names = {
      series: "Series",
      x: title(xaxis, "Column"),
      y: title(yaxis, "Row"),
      value: data[0]?.meta?.counted ?? "Value",
      low: "Interval from",
      high: "Interval to",
    };
    const axes = yaxis?.ticktext ? ["y", "x"] : ["x", "y"];
    const keys = ["series", ...axes, "value", "low", "high"].filter((key) => points.some((each) => cell(each[key]) !== "" && cell(each[key]) !== '""'));
    return lines([names, ...points].map((row) => keys.map((key) => row[key])));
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
