// The review page: choosing a span, and the keys that press its controls.
const original = document.querySelector("#original .passage");
const spans = [...original.querySelectorAll("mark")];
const counterparts = document.querySelectorAll("#redacted .passage mark");
const words = document.getElementById("words");
let current = 0;

function choose(number) {
  current = (number + spans.length) % spans.length;
  const span = spans[current];
  for (const marks of [spans, counterparts]) marks.forEach((mark, at) => mark.classList.toggle("current", at === current));
  for (const name of ["start", "end", "kind"]) document.forms.decide.elements[name].value = span.dataset[name];
  document.getElementById("chosen").textContent = `${current + 1} of ${spans.length}: ${span.textContent}`;
  document.getElementById("explanation").textContent = span.dataset.explanation;
  span.focus({ preventScroll: true });
  span.scrollIntoView({ block: "nearest" });
}

if (spans.length) {
  const after = Number(new URLSearchParams(location.search).get("after"));
  const open = spans.filter((span) => span.matches(".replaced, .doubt"));
  const next = open.find((span) => Number(span.dataset.start) >= after) ?? open[0];
  choose(next ? spans.indexOf(next) : spans.length - 1);
  spans.forEach((span, at) => span.addEventListener("click", () => choose(at)));
  for (const button of document.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => choose(current + Number(button.dataset.step)));
  }
}

document.addEventListener("selectionchange", () => {
  const selection = document.getSelection();
  if (!selection.isCollapsed && original.contains(selection.getRangeAt(0).commonAncestorContainer)) {
    words.value = selection.toString().replace(/\s+/g, " ").trim();
  }
});

document.addEventListener("keydown", (event) => {
  const approves = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (event.target.matches("#words, select") && !approves) {
    if (event.key === "Escape") event.target.blur();
    if (event.key === "Enter") {
      event.preventDefault(); // the browser would press the form's first button, which is Approve
      document.getElementById("replace").click();
    }
    return;
  }
  const key = (event.ctrlKey || event.metaKey ? "Control+" : "") + event.key.toLowerCase();
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  // A key that is held down may move, but must not decide or approve again.
  if (!control || event.altKey || (event.repeat && !control.dataset.step)) return;
  event.preventDefault();
  if (control === words) words.focus();
  else control.click();
});
