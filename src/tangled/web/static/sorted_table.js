// A table whose headings sort it.

import { html } from "./dom.js";

const isNumber = (value) => value !== "" && value !== null && isFinite(value);

function compare(a, b) {
  if (isNumber(a) && isNumber(b)) return a - b;
  return isNumber(a) - isNumber(b) || String(a ?? "").localeCompare(String(b ?? ""), "en", { numeric: true });
}

// A column is { heading, value(row), cell(row) }. `order` is a heading, after "-" for falling.
export function sortedTable(columns, rows, order = "", onSort = () => {}) {
  const falling = order.startsWith("-");
  const sorted = columns.find(({ heading }) => heading === order.replace(/^-/, ""));
  const inOrder = sorted
    ? rows.toSorted((a, b) => (falling ? -1 : 1) * compare(sorted.value(a), sorted.value(b)))
    : rows;
  const heading = (column, place) => {
    const click = () => {
      const next = `${column === sorted && !falling ? "-" : ""}${column.heading}`;
      const again = sortedTable(columns, rows, next, onSort);
      node.replaceWith(again);
      again.querySelector(`th:nth-child(${place + 1}) button`).focus();
      onSort(next);
    };
    const direction = column !== sorted ? "none" : falling ? "descending" : "ascending";
    return html("th", { scope: "col", "aria-sort": direction },
      column.value ? html("button", { click }, column.heading) : column.heading);
  };
  const line = (row) => html("tr", {}, columns.map(({ cell, value }) => html("td", {}, (cell ?? value)(row))));
  const node = html("div", { class: "scroll data", tabindex: 0 },
    html("table", {}, html("thead", {}, html("tr", {}, columns.map(heading))), html("tbody", {}, inOrder.map(line))));
  return node;
}

export function rounded(number) {
  const size = Math.abs(number);
  if (size && size < 0.001) return number.toExponential(1);
  return number.toLocaleString("en", { maximumFractionDigits: size < 0.1 ? 4 : size < 10 ? 3 : 1 });
}
