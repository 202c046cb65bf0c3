// Correct a transcript against its sound. Every change replaces some lines by others, and is saved at once.
import { Player } from "./player.js";
import { doubtful, Row } from "./row.js";
import { Saver } from "./saving.js";
import { DOUBT, END, START, endOf, newLine, retimed, startOf, textOf, tokens } from "./words.js";

const TYPING_MILLISECONDS = 700; // a rest after which what was typed is saved
const root = document.querySelector("#editor");
const part = (id) => root.querySelector(`#${id}`);
const playing = Object.assign(new Highlight(), { priority: 1 });
CSS.highlights.set("playing", playing);

let transcript; // as it was fetched
let rows = [];
let [undoable, redoable] = [[], []];
let typing = null; // {row, timer}, while a row's text is ahead of its line
let current = null; // the row that had the cursor last
let lastKey = 0;
let playingWord = null;
const colours = new Map();

const player = new Player(root, { spansBetween, moved });
const saver = new Saver(root.dataset.save, {
  lines: () => rows.map((row) => row.line),
  show(text, failed = false) {
    if (text !== "Saved" || !typing) Object.assign(part("saving"), { textContent: text, className: failed ? "failed" : "" });
  },
  async refused(message) {
    takeTyping();
    const unsaved = (saver.change()?.added ?? []).map(textOf).join("\n");
    Object.assign(part("refused"), { hidden: false, textContent: `${message} The saved text is shown below.${unsaved && ` Yours was not saved:\n${unsaved}`}` });
    await load(() => true);
  },
  async othersChanged() {
    if (await load(() => !typing && !saver.change())) part("hint").textContent = "Someone else is correcting this transcript too. Their changes are now shown.";
  },
});

async function load(mayReplace) {
  const response = await fetch(root.dataset.lines);
  if (!response.ok || response.redirected) return false;
  const fetched = await response.json();
  if (!mayReplace()) return false;
  const [focused, cursor] = [Row.around(document.activeElement)?.line.id, current?.cursor];
  transcript = fetched;
  [undoable, redoable, current] = [[], [], null];
  splice(0, rows.length, transcript.lines);
  saver.reset(transcript.lines, transcript.revision);
  player.load(transcript.outline, transcript.seconds);
  player.draw();
  rows.find((row) => row.line.id === focused)?.focus(cursor);
  part("saving").textContent = "Saved";
  return true;
}

// Changes

function splice(place, count, lines) {
  const name = (speaker) => (speaker === transcript.participant ? "Participant" : `Speaker ${speaker + 1}`);
  const added = lines.map((line) => new Row(line, name(line.speaker)));
  const removed = rows.splice(place, count, ...added);
  removed.forEach((row) => row.remove());
  const fragment = new DocumentFragment();
  fragment.append(...added.map((row) => row.element));
  part("lines").insertBefore(fragment, rows[place + added.length]?.element ?? null);
  added.forEach((row) => row.show());
  part("doubts").textContent = doubtful.size;
  return removed.map((row) => row.line);
}

function note(place, before, after) {
  undoable.push({ place, before, after });
  redoable = [];
  part("doubts").textContent = doubtful.size;
  player.draw();
  saver.save();
}

function replace(row, count, lines) {
  const place = rows.indexOf(row);
  note(place, splice(place, count, lines), lines);
  return place;
}

// Leaves the row's text alone, so that the cursor stays where it is.
function rewrite(row, words) {
  const before = row.line;
  row.show(newLine(before.speaker, words));
  note(rows.indexOf(row), [before], [row.line]);
}

function takeTyping() {
  if (!typing) return;
  const { row, timer } = typing;
  clearTimeout(timer);
  typing = null;
  const words = retimed(row.line.words, row.text);
  if (!words.length) {
    const hadCursor = document.activeElement === row.field;
    const place = replace(row, 1, []);
    if (hadCursor) rows[Math.max(place - 1, 0)]?.focus(Infinity);
  } else if (textOf({ words }) !== textOf(row.line)) {
    rewrite(row, words);
  } else {
    saver.save();
  }
}

function revert(from, to) {
  const change = from.pop();
  if (!change) return;
  splice(change.place, change.after.length, change.before);
  to.push({ place: change.place, before: change.after, after: change.before });
  rows[Math.min(change.place, rows.length - 1)]?.focus(Infinity);
  saver.save();
}

function split(row) {
  const [cursor, { speaker, words }] = [row.cursor, row.line];
  const count = tokens(row.text).filter((token) => token.index < cursor).length;
  if (count === 0 || count >= words.length) return rows[rows.indexOf(row) + 1]?.focus();
  rows[replace(row, 1, [newLine(speaker, words.slice(0, count)), newLine(speaker, words.slice(count))]) + 1].focus();
}

function join(first, second) {
  if (!first || !second) return;
  const seam = textOf(first.line).length + 1;
  rows[replace(first, 2, [newLine(first.line.speaker, [...first.line.words, ...second.line.words])])].focus(seam);
}

// Goes round the speakers that were heard, and with Shift on to a new one.
function changeSpeaker(row, mayBeNew) {
  const count = Math.max(2, ...[...transcript.lines, ...rows.map((each) => each.line)].map((line) => line.speaker + 1));
  const [cursor, speaker] = [row.cursor, mayBeNew ? Math.min(count, 5) : (row.line.speaker + 1) % count];
  const words = row.line.words.map((word) => (word[DOUBT] === "speaker" ? word.with(DOUBT, "") : word));
  rows[replace(row, 1, [newLine(speaker, words)])].focus(cursor);
}

function insertLine() {
  const start = Math.round(player.now * 100) / 100;
  const place = rows.findLastIndex((row) => startOf(row.line) <= start) + 1;
  const line = newLine(transcript.participant ?? 0, [["xxx", start, start + 0.5, 1, ""]]);
  note(place, splice(place, 0, [line]), [line]);
  rows[place].select(0);
}

function goToDoubt(direction) {
  let [place, word] = [direction > 0 ? 0 : rows.length - 1, -direction * Infinity];
  if (rows.includes(current)) {
    [place, word] = [rows.indexOf(current), current.wordAtCursor];
    const { words } = current.line;
    if (words[word][DOUBT] && getSelection().isCollapsed) word -= direction;
    else if (words[word][DOUBT]) rewrite(current, words.with(word, words[word].with(DOUBT, "")));
  }
  for (let step = 0; rows.length && step <= rows.length; step++) {
    const row = rows.at((place + step * direction) % rows.length);
    const isNext = (each, number) => each[DOUBT] && (step > 0 || (number - word) * direction > 0);
    const next = direction > 0 ? row.line.words.findIndex(isNext) : row.line.words.findLastIndex(isNext);
    if (next >= 0) {
      row.select(next);
      return hear(row.line.words[next], 0.8, 0.6);
    }
  }
  part("hint").textContent = "No doubtful word is left. Others can still be wrong, so listen to the whole.";
}

// Sound

function hear(word, before, after) {
  setLoop(null);
  part("hint").textContent = transcript.doubts[word[DOUBT]] ?? "";
  player.play(word[START] - before, after === null ? null : word[END] + after);
}

function setLoop(row) {
  player.loop = row && [Math.max(startOf(row.line) - 0.2, 0), endOf(row.line) + 0.3];
  root.querySelector("[data-command=loop]").ariaPressed = Boolean(row);
  if (row) player.play(player.loop[0]);
}

function rowsBetween(start, end) {
  return rows.filter((row) => startOf(row.line) <= end && row.line.words.at(-1)[END] >= start);
}

function spansBetween(start, end) {
  return rowsBetween(start, end).map(({ line, element }) => {
    if (!colours.has(line.speaker)) colours.set(line.speaker, getComputedStyle(element).getPropertyValue("--colour"));
    return [startOf(line), endOf(line), colours.get(line.speaker)];
  });
}

function moved(seconds) {
  const row = rowsBetween(seconds - 1, seconds).at(-1);
  const place = row?.line.words.findLastIndex((word) => word[START] <= seconds);
  const word = player.audio.paused && !player.audio.seeking ? null : row?.line.words[place];
  if (word === playingWord) return;
  playingWord = word;
  playing.clear();
  if (!word) return;
  if (typing?.row !== row && row.range(place)) playing.add(row.range(place));
  if (player.until === null && performance.now() - lastKey > 2000) row.element.scrollIntoView({ block: "nearest" });
}

// Keys and clicks

const rowInHand = () => (rows.includes(current) ? current : rowsBetween(player.now - 1, player.now).at(-1));
const commands = {
  play: () => player.toggle(),
  playFromCursor: (row) => row && hear(row.line.words[row.wordAtCursor], 0.1, null),
  back: () => player.seek(player.now - 2),
  loop: (row) => setLoop(player.loop ? null : row),
  slower: () => player.changeSpeed(-1),
  faster: () => player.changeSpeed(1),
  nextDoubt: () => goToDoubt(1),
  previousDoubt: () => goToDoubt(-1),
  speaker: (row, event) => row && changeSpeaker(row, event.shiftKey),
  insertLine,
  undo: (_, event) => (event.shiftKey ? revert(redoable, undoable) : revert(undoable, redoable)),
  redo: () => revert(redoable, undoable),
  save: () => saver.save(),
};
const WITH_CONTROL = { enter: "playFromCursor", b: "back", l: "loop", ",": "slower", ".": "faster", j: "nextDoubt", k: "previousDoubt", e: "speaker", i: "insertLine", z: "undo", y: "redo", s: "save" };

function run(name, event) {
  event.preventDefault();
  takeTyping();
  commands[name](rowInHand(), event);
}

// What a key does at the edge of a row, where the browser would do nothing.
function acrossRows(row, key) {
  const [before, after] = [rows[rows.indexOf(row) - 1], rows[rows.indexOf(row) + 1]];
  if (key === "Enter") return () => split(row);
  if (!getSelection().isCollapsed) return null;
  if (key === "ArrowUp" && row.isAtEdge(-1)) return () => before?.focus(row.cursor);
  if (key === "ArrowDown" && row.isAtEdge(1)) return () => after?.focus(row.cursor);
  if (key === "ArrowLeft" && row.cursor === 0) return () => before?.focus(Infinity);
  if (key === "ArrowRight" && row.cursor === row.text.length) return () => after?.focus();
  if (key === "Backspace" && row.cursor === 0) return () => join(before, row);
  if (key === "Delete" && row.cursor === row.text.length) return () => join(row, after);
  return null;
}

document.addEventListener("keydown", (event) => {
  if (!transcript || event.isComposing || event.altKey) return;
  const [row, command] = [Row.around(event.target), WITH_CONTROL[event.key.toLowerCase()]];
  if (event.key === "Escape") return run("play", event);
  if (event.ctrlKey || event.metaKey) return command && run(command, event);
  lastKey = performance.now();
  const action = row && (!event.shiftKey || event.key === "Enter") && acrossRows(row, event.key);
  if (!action) return;
  event.preventDefault();
  takeTyping();
  if (rows.includes(row)) action();
});

part("lines").addEventListener("input", (event) => {
  const row = Row.around(event.target);
  clearTimeout(typing?.timer);
  // An emptied row waits, since its text may be about to be typed anew.
  typing = { row, timer: row.text.trim() && setTimeout(takeTyping, TYPING_MILLISECONDS) };
  part("saving").textContent = "Saving…";
});
part("lines").addEventListener("focusin", (event) => (current = Row.around(event.target)));
part("lines").addEventListener("focusout", takeTyping);
part("lines").addEventListener("click", (event) => {
  takeTyping();
  const row = Row.around(event.target);
  if (!rows.includes(row)) return;
  if (event.target === row.button) changeSpeaker(row, event.shiftKey);
  else if (event.target === row.time) hear(row.line.words[0], 0.1, null);
  else if (getSelection().isCollapsed) hear(row.line.words[row.wordAtCursor], 0.1, player.audio.paused || player.until !== null ? 0.15 : null);
});

for (const button of root.querySelectorAll("[data-command]")) {
  button.onmousedown = (event) => event.preventDefault(); // the cursor stays in the text
  button.onclick = (event) => transcript && run(button.dataset.command, event);
}
for (const button of document.querySelectorAll("[data-start]")) {
  button.onclick = () => player.play(Number(button.dataset.start) - 0.1, Number(button.dataset.end) + 0.1);
}
for (const form of document.querySelectorAll("[data-after-saving]")) {
  form.addEventListener("submit", async (event) => {
    if (!transcript) return;
    takeTyping();
    if (form.elements.revision) form.elements.revision.value = saver.revision;
    if (!saver.change()) return;
    event.preventDefault();
    if (await saver.save()) form.requestSubmit(event.submitter);
  });
}
addEventListener("beforeunload", (event) => {
  takeTyping();
  if (transcript && saver.change()) event.preventDefault();
});

if (!(await load(() => true))) part("saving").textContent = "It could not be loaded";
