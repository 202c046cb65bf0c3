// Shows one part of a long page at a time: the one that holds what the address points to. Without it, all are shown.
(() => {
  const sections = [...document.querySelectorAll(".section")];
  const tabs = document.querySelector(".section-tabs");

  function show() {
    const target = document.getElementById(location.hash.slice(1));
    const current = target?.closest(".section") ?? sections[0];
    for (const section of sections) section.hidden = section !== current;
    for (const tab of tabs.querySelectorAll("a")) tab.ariaCurrent = tab.hash === `#${current.id}` ? "true" : null;
    if (target && target !== current) target.scrollIntoView();
  }

  // A tab changes the address without the jump that would hide the result's opening.
  tabs.addEventListener("click", (event) => {
    const tab = event.target.closest("a");
    if (!tab || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    history.replaceState(null, "", tab.hash);
    show();
    const section = document.querySelector(tab.hash);
    if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
  });
  window.addEventListener("hashchange", () => {
    show();
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  });
  window.addEventListener("beforeprint", () => sections.forEach((section) => (section.hidden = false)));
  window.addEventListener("afterprint", show);
  show();
})();
