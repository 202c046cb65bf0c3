// A Copy button puts the field before it on the clipboard.
document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const field = target.previousElementSibling;
  field.select();
  await navigator.clipboard.writeText(field.value);
  target.textContent = "Copied";
});
