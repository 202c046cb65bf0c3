// The mapping: explain each role as it is chosen.
document.addEventListener("change", ({ target }) => {
  const explanation = target.selectedOptions?.[0]?.dataset.explanation;
  if (explanation) target.parentElement.querySelector(".explanation").textContent = explanation;
});

// The speakers stand outside the form's element, which must still hear that an answer has changed.
document.getElementById("speakers")?.addEventListener("input", () => {
  document.getElementById("mapping").dispatchEvent(new Event("input"));
});
