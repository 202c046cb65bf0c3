// A line is {id, speaker, words}, and a word is [text, start, end, confidence, doubt]. Neither is ever altered.
export const [TEXT, START, END, CONFIDENCE, DOUBT] = [0, 1, 2, 3, 4];
const NEW_WORD_SECONDS = 0.25;

export const tokens = (text) => [...text.matchAll(/[^\s\p{Cc}]+/gu)];
export const textOf = (line) => line.words.map((word) => word[TEXT]).join(" ");
export const startOf = (line) => line.words[0][START];
export const endOf = (line) => Math.max(...line.words.map((word) => word[END]));
const bare = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const rounded = (seconds) => Math.round(seconds * 100) / 100;

export function newLine(speaker, words) {
  const id = [...crypto.getRandomValues(new Uint32Array(2))].map((number) => number.toString(36)).join("");
  return { id, speaker, words };
}

// The words of `text`, with times. Those that were there before keep theirs, and new ones share the time of what they replace.
export function retimed(old, text) {
  const texts = tokens(text).map((token) => token[0]);
  const words = [];
  let [oldNext, next] = [0, 0];
  for (const [oldPlace, place] of [...commonWords(old.map((word) => bare(word[TEXT])), texts.map(bare)), [old.length, texts.length]]) {
    const [replaced, added] = [old.slice(oldNext, oldPlace), texts.slice(next, place)];
    if (added.length) words.push(...spread(added, ...room(replaced, old[oldNext - 1], old[oldPlace], added.length)));
    if (place < texts.length) {
      const word = old[oldPlace];
      words.push(texts[place] === word[TEXT] ? word : [texts[place], word[START], word[END], 1, ""]);
    }
    [oldNext, next] = [oldPlace + 1, place + 1];
  }
  return words;
}

function room(replaced, before, after, count) {
  if (replaced.length) return [replaced[0][START], replaced.at(-1)[END]];
  const wanted = count * NEW_WORD_SECONDS;
  if (!before) return [Math.max(after[START] - wanted, 0), after[START]];
  const start = Math.min(before[END], after?.[START] ?? Infinity);
  return [start, Math.min(start + wanted, after?.[START] ?? Infinity)];
}

function spread(texts, start, end) {
  const step = Math.max(end - start, 0) / texts.length;
  return texts.map((text, place) => [text, rounded(start + place * step), rounded(start + (place + 1) * step), 1, ""]);
}

// The places of the longest common subsequence, as pairs.
function commonWords(one, other) {
  const lengths = Array.from({ length: one.length + 1 }, () => new Uint16Array(other.length + 1));
  for (let i = one.length - 1; i >= 0; i--) {
    for (let j = other.length - 1; j >= 0; j--) {
      lengths[i][j] = one[i] === other[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const pairs = [];
  for (let [i, j] = [0, 0]; i < one.length && j < other.length; ) {
    if (one[i] === other[j]) pairs.push([i++, j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}
