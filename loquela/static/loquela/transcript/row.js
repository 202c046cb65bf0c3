// One line on the page. Its text is plain, so typing is the browser's own; words are marked with highlights.
import { clock } from "./player.js";
import { DOUBT, startOf, textOf, tokens } from "./words.js";

export const doubtful = new Highlight();
CSS.highlights.set("doubt", doubtful);

const template = document.createElement("template");
template.innerHTML = `<div class="line"><time></time><button type="button" tabindex="-1" title="Change the speaker"></button><div class="text" role="textbox" contenteditable="plaintext-only" dir="auto"></div></div>`;

export class Row {
  static #of = new WeakMap();

  static around(node) {
    return Row.#of.get(node?.closest?.(".line"));
  }

  constructor(line, speakerName) {
    this.element = template.content.firstChild.cloneNode(true);
    [this.time, this.button, this.field] = this.element.children;
    this.field.textContent = textOf(line);
    this.marks = [];
    this.element.dataset.speaker = line.speaker;
    this.button.textContent = speakerName;
    this.line = line;
    Row.#of.set(this.element, this);
  }

  get text() {
    return this.field.textContent;
  }

  // Call once the row is on the page, and whenever its line has been replaced by one with the same text.
  show(line = this.line) {
    this.line = line;
    this.time.textContent = clock(startOf(line));
    this.field.ariaLabel = `${this.button.textContent} at ${this.time.textContent}`;
    this.unmark();
    this.marks = line.words.flatMap((word, place) => (word[DOUBT] && this.range(place)) || []);
    this.marks.forEach((range) => doubtful.add(range));
  }

  unmark() {
    this.marks.forEach((range) => doubtful.delete(range));
  }

  remove() {
    this.unmark();
    this.element.remove();
  }

  // Of a word, without the punctuation around it.
  range(place) {
    const token = tokens(this.text)[place];
    if (!token) return null;
    const core = token[0].match(/[\p{L}\p{N}](.*[\p{L}\p{N}\p{M}])?/u) ?? { 0: token[0], index: 0 };
    const range = new Range();
    range.setStart(...this.#point(token.index + core.index));
    range.setEnd(...this.#point(token.index + core.index + core[0].length));
    return range;
  }

  #point(offset) {
    for (const node of this.field.childNodes) {
      if (offset <= node.textContent.length) return [node, offset];
      offset -= node.textContent.length;
    }
    return [this.field, this.field.childNodes.length];
  }

  // How many characters stand before the cursor.
  get cursor() {
    const selection = getSelection();
    if (!this.field.contains(selection.focusNode)) return 0;
    const before = new Range();
    before.setStart(this.field, 0);
    before.setEnd(selection.focusNode, selection.focusOffset);
    return before.toString().length;
  }

  get wordAtCursor() {
    const cursor = this.cursor;
    return Math.min(Math.max(tokens(this.text).findLastIndex((token) => token.index <= cursor), 0), this.line.words.length - 1);
  }

  // Whether the cursor is in the first (-1) or last (1) of the rows into which the text wraps.
  isAtEdge(direction) {
    const cursor = getSelection().getRangeAt(0).getBoundingClientRect();
    const box = this.field.getBoundingClientRect();
    return !cursor.height || (direction < 0 ? cursor.top - box.top : box.bottom - cursor.bottom) < cursor.height;
  }

  focus(offset = 0) {
    this.field.focus({ preventScroll: true });
    getSelection().collapse(...this.#point(Math.min(offset, this.text.length)));
    this.element.scrollIntoView({ block: "nearest" });
  }

  select(place) {
    this.focus();
    const range = this.range(place);
    getSelection().setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  }
}
