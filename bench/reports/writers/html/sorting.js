"use strict";
// A click on a heading sorts the rows of each section. Text starts from A, and numbers from the largest.
for (const heading of document.querySelectorAll("thead th")) {
  heading.addEventListener("click", () => {
    const isText = heading.matches(".text, .wrapped");
    const sign = (heading.ariaSort ?? (isText ? "descending" : "ascending")) === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[heading.cellIndex].firstElementChild.textContent;
    const number = (row) => parseFloat(text(row).replace(/^[[<]|,(?=\d)/g, ""));
    const order = (a, b) => isText
      ? sign * text(a).localeCompare(text(b), "en", { numeric: true })
      : (isNaN(number(a)) - isNaN(number(b))) || sign * (number(a) - number(b));
    for (const body of heading.closest("table").tBodies) body.append(...[...body.rows].sort(order));
  });
}
