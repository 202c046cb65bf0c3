// On a sample's page, the player starts at the sentence that is drawn, and the chart follows the player.
(() => {
  const panel = () => document.querySelector("#recording");
  const player = () => document.querySelector("#recording-player");
  const sentences = () => [...panel().querySelectorAll("#sentence option")];
  const isWithin = ({ dataset }, seconds) => seconds >= Number(dataset.start) - 0.05 && seconds < Number(dataset.end);
  let frame;
  let followed = false;

  function drawPlayhead() {
    cancelAnimationFrame(frame);
    const plot = panel()?.querySelector("#drawn-sentence .js-plotly-plot");
    const area = plot?.querySelector(".nsewdrag");
    if (area && player()) {
      const [box, chart] = [area.getBoundingClientRect(), plot.closest("#drawn-sentence")];
      const [start, end] = plot.layout.xaxis.range;
      const share = (player().currentTime - start) / (end - start);
      const line = chart.querySelector(".playhead");
      line.hidden = share < 0 || share > 1;
      line.style.left = `${box.left - chart.getBoundingClientRect().left + share * box.width}px`;
    }
    if (player()?.paused === false) frame = requestAnimationFrame(drawPlayhead);
  }

  function follow() {
    drawPlayhead();
    const heard = sentences().find((option) => isWithin(option, player().currentTime));
    if (!heard || heard.selected) return;
    heard.selected = followed = true;
    heard.parentNode.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function startAtSentence() {
    const drawn = panel()?.querySelector("#drawn-sentence");
    if (drawn && player() && !followed && !drawn.dataset.cued) player().currentTime = Number(drawn.dataset.start);
    if (drawn) drawn.dataset.cued = "yes";
  }

  // Media events do not bubble, and the panel comes later.
  for (const name of ["play", "timeupdate"]) document.addEventListener(name, (event) => event.target === player() && follow(), true);
  document.addEventListener("input", (event) => event.target.id === "sentence" && (followed = false));
  document.addEventListener("htmx:afterSettle", startAtSentence);
})();
