// The sound and its waveform, which moves under a fixed playhead.
const SHOWN_SECONDS = 20;
const PEAKS_A_SECOND = 50;

export function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

export class Player {
  // `page` has spansBetween(start, end), which gives [start, end, colour], and moved(seconds).
  constructor(root, page) {
    Object.assign(this, { page, audio: root.querySelector("audio"), canvas: root.querySelector("canvas"), peaks: [], until: null, loop: null });
    const [speed, position] = [root.querySelector("#speed"), root.querySelector("#position")];
    Object.assign(this, { speed, position, clock: root.querySelector("#clock"), button: root.querySelector("[data-command=play]") });
    speed.onchange = () => (this.audio.playbackRate = parseFloat(speed.value));
    position.oninput = () => this.seek(position.valueAsNumber);
    this.canvas.onclick = (event) => this.seek(this.now + (event.offsetX / this.canvas.clientWidth - 0.5) * SHOWN_SECONDS);
    for (const name of ["play", "pause", "seeking", "timeupdate"]) this.audio.addEventListener(name, () => this.#tick());
    this.audio.onended = () => this.loop && this.play(this.loop[0]);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  get now() {
    return this.audio.currentTime;
  }

  load(outline, seconds) {
    this.peaks = Uint8Array.from(atob(outline), (character) => character.charCodeAt(0));
    this.highest = this.peaks.reduce((one, other) => Math.max(one, other), 1);
    this.position.max = seconds;
  }

  seek(seconds) {
    this.until = null;
    this.audio.currentTime = Math.max(seconds, 0);
  }

  play(start, end = null) {
    this.seek(start);
    this.until = end;
    this.audio.play().catch(() => {}); // a pause before it has begun rejects it
  }

  toggle() {
    if (this.audio.paused) this.play(this.now);
    else this.audio.pause();
  }

  changeSpeed(steps) {
    this.speed.selectedIndex = Math.min(Math.max(this.speed.selectedIndex + steps, 0), this.speed.length - 1);
    this.speed.onchange();
  }

  #tick() {
    cancelAnimationFrame(this.frame);
    if (this.loop && this.now >= this.loop[1]) {
      this.seek(this.loop[0]);
    } else if (this.until !== null && this.now >= this.until) {
      this.until = null;
      this.audio.pause();
    }
    const labels = [[this.button, this.audio.paused ? "Play" : "Pause"], [this.clock, clock(this.now)]];
    for (const [element, text] of labels) if (element.textContent !== text) element.textContent = text;
    this.position.value = this.now;
    this.draw();
    this.page.moved(this.now);
    if (!this.audio.paused) this.frame = requestAnimationFrame(() => this.#tick());
  }

  draw() {
    const { canvas, peaks } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    const left = this.now - SHOWN_SECONDS / 2;
    const x = (seconds) => ((seconds - left) / SHOWN_SECONDS) * width;
    const first = Math.max(Math.floor(left * PEAKS_A_SECOND), 0);
    const shown = Array.from(peaks.slice(first, first + SHOWN_SECONDS * PEAKS_A_SECOND + 2));
    const edge = (side) => shown.map((peak, place) => [x((first + place + 0.5) / PEAKS_A_SECOND), height / 2 + side * (0.5 + (peak / this.highest) * height * 0.47)]);
    pen.clearRect(0, 0, width, height);
    pen.globalCompositeOperation = "source-over";
    pen.fillStyle = "#aab2bb";
    pen.beginPath();
    for (const point of [...edge(1), ...edge(-1).reverse()]) pen.lineTo(...point);
    pen.fill();
    pen.globalCompositeOperation = "source-atop";
    for (const [start, end, colour] of this.page.spansBetween(left, left + SHOWN_SECONDS)) {
      pen.fillStyle = colour;
      pen.fillRect(x(start), 0, x(end) - x(start), height);
    }
    pen.globalCompositeOperation = "source-over";
    pen.fillStyle = "#1c2530";
    pen.fillRect(width / 2 - devicePixelRatio, 0, 2 * devicePixelRatio, height);
  }
}
