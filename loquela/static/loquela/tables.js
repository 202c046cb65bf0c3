// On a phone, a table that is too wide becomes a list of rows in which each value stands beside its column's name.
(() => {
  const TALLEST_ROW = 120; // pixels, or about six lines
  const narrow = matchMedia("screen and (max-width: 40rem)");

  // For each cell of these rows, the columns that it covers.
  function spans(rows) {
    const takenUntil = [];
    return [...rows].flatMap((row, number) => {
      let column = 0;
      return [...row.cells].map((cell) => {
        while (takenUntil[column] > number) column += 1;
        const first = column;
        for (; column < first + cell.colSpan; column += 1) takenUntil[column] = number + cell.rowSpan;
        return { cell, first, end: column };
      });
    });
  }

  function label(table) {
    const headers = spans(table.tHead.rows);
    for (const { cell, first, end } of spans([...table.rows].slice(table.tHead.rows.length))) {
      const above = headers.filter((header) => header.first <= first && end <= header.end);
      const names = above.map((header) => header.cell.textContent.trim().replace(/\s+/g, " "));
      cell.dataset.column = names.filter(Boolean).join(": ");
      cell.classList.toggle("blank", !cell.children.length && ["", "–"].includes(cell.textContent.trim()));
    }
  }

  function fit(table) {
    table.classList.remove("listed");
    const holder = table.parentElement;
    const room = holder.clientWidth - 2 * parseFloat(getComputedStyle(holder).paddingLeft);
    const isSqueezed = (row) => row.cells.length > 3 && row.offsetHeight > TALLEST_ROW;
    if (narrow.matches && (table.offsetWidth > room + 2 || [...table.tBodies[0]?.rows ?? []].some(isSqueezed))) {
      label(table);
      table.classList.add("listed");
    }
  }

  // A table has no width until its section or its fold is opened.
  const shown = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && fit(entry.target)),
    { rootMargin: "100000px" },
  );
  const tables = (root) => root.querySelectorAll("table:has(> thead):not(.stacked, .changes)");
  htmx.onLoad((root) => tables(root).forEach((table) => shown.observe(table)));
  narrow.addEventListener("change", () => tables(document).forEach(fit));
})();
