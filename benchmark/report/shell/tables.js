// Filtering and sorting. Without this script a page still shows everything.
const collator = new Intl.Collator("en", { numeric: true });

function addFilter(box, rows) {
  const input = document.createElement("input");
  const shown = document.createElement("output");
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  const apply = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
    shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  };
  Object.assign(input, { type: "search", placeholder: "Filter", ariaLabel: "Filter rows", oninput: apply });
  box.prepend(input, shown);
  apply();
}

function addSorting(table, rows) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const numeric = heading.classList.contains("number");
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.onclick = () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const keyed = rows.map((row) => {
        const cell = row.cells[column];
        return [numeric ? Number(cell.dataset.value) : cell.textContent, row];
      });
      // A cell without a figure goes last, whichever way the column is sorted.
      keyed.sort(([a], [b]) => (numeric ? isNaN(a) - isNaN(b) || sign * (a - b) : sign * collator.compare(a, b)));
      table.tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
    };
  });
}

for (const box of document.querySelectorAll("[data-filterable]")) {
  const table = box.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  addFilter(box, rows);
  addSorting(table, rows);
}
