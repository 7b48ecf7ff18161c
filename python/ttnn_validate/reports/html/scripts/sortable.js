"use strict";
// Sorts a table that is all in the document, by a click on a heading. A cell sorts by its `data-value`, or else its text.

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, position) => {
    heading.addEventListener("click", () => {
      // Of numbers, the largest are wanted first.
      const usual = heading.classList.contains("number") ? "descending" : "ascending";
      const opposite = { ascending: "descending", descending: "ascending" };
      const order = opposite[heading.ariaSort] ?? usual;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.ariaSort = order;
      sortRows(table.tBodies[0], position, order === "ascending" ? 1 : -1);
    });
  });
}

function sortRows(body, position, direction) {
  const keyed = [...body.rows].map((row) => ({ row, value: cellValue(row.cells[position]) }));
  keyed.sort((a, b) => compareValues(a.value, b.value, direction));
  body.append(...keyed.map(({ row }) => row));
}

function cellValue(cell) {
  const { value } = cell.dataset;
  if (value === undefined) return cell.textContent.trim().toLowerCase() || null;
  return value === "" ? null : Number(value);
}
