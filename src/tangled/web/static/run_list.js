// The runs that the server was started beside, to sort, to filter and to set side by side.

import { $, address, amend, fill, html, link } from "./dom.js";
import { ask } from "./server.js";
import { rounded, sortedTable } from "./sorted_table.js";

const FILTERS = ["kind", "board", "state"];
let runs = [];
let picked = [];

const valuesOf = (run, key) => (key === "board" ? run.boards : [run[key]]);

// Where an interval has one end, the other has no limit.
export function withInterval({ value, low, high }) {
  const words = (number, endless) => (number === null ? endless : rounded(number));
  if (low === high) return words(value, "");
  return `${words(value, low === null ? "−∞" : "∞")} (${words(low, "−∞")} to ${words(high, "∞")})`;
}

export const dateOf = ({ date }) =>
  date ? new Date(date).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" }) : "";

export const cautioned = (cautions) => cautions.map((text) => html("small", { class: "caution" }, `Caution: ${text}.`));

export function resultOf({ result, fault, cautions }) {
  if (fault) return html("span", { class: "fault" }, fault);
  const main = result ? [html("b", {}, withInterval(result)), html("small", {}, `${result.measure}: ${result.item}`)] : [];
  return [...main, ...cautioned(cautions)];
}

export const RUN_COLUMNS = [
  { heading: "run", value: (run) => run.name, cell: (run) => html("a", { href: link({ page: "run", run: run.id }) }, run.name) },
  { heading: "kind", value: (run) => run.kind },
  { heading: "board", value: (run) => run.board },
  { heading: "rewards", value: (run) => run.rewards.join(", ") },
  { heading: "date", value: (run) => run.date, cell: dateOf },
  { heading: "state", value: (run) => run.state },
  { heading: "main result", value: (run) => run.result?.value ?? null, cell: resultOf },
];

function pickBox(run) {
  const change = ({ target }) => {
    picked = target.checked ? [...picked, run.id] : picked.filter((id) => id !== run.id);
    $("side-by-side").disabled = picked.length !== 2;
  };
  const box = html("input", { type: "checkbox", "aria-label": `Compare ${run.name}`, change });
  return Object.assign(box, { checked: picked.includes(run.id) });
}

function list() {
  const wanted = address();
  const words = (wanted.find ?? "").toLowerCase().split(/\s+/);
  const text = (run) => [run.name, run.kind, run.board, ...run.rewards].join(" ").toLowerCase();
  const rows = runs.filter((run) => (wanted.inner || !run.parent || run.fault) &&
    FILTERS.every((key) => !wanted[key] || valuesOf(run, key).includes(wanted[key])) && words.every((word) => text(run).includes(word)));
  const columns = [{ heading: "", cell: pickBox }, ...RUN_COLUMNS];
  $("run-list").replaceChildren(rows.length
    ? sortedTable(columns, rows, wanted.sort ?? "-date", (sort) => amend({ sort }))
    : html("p", {}, "No run passes this filter."));
  $("to-runs").href = location.hash;
}

export async function showRuns() {
  runs = await ask("runs");
  picked = picked.filter((id) => runs.some((run) => run.id === id));
  const [fields, wanted] = [$("run-filter").elements, address()];
  for (const key of FILTERS) {
    const values = new Set([...runs.flatMap((run) => valuesOf(run, key)), wanted[key]].filter(Boolean).sort());
    fill(fields[key], [["", "any"], ...values], wanted[key] ?? "");
  }
  [fields.find.value, fields.inner.checked] = [wanted.find ?? "", Boolean(wanted.inner)];
  [$("no-runs").hidden, $("some-runs").hidden] = [runs.length > 0, !runs.length];
  $("side-by-side").disabled = picked.length !== 2;
  list();
}

$("run-filter").addEventListener("submit", (event) => event.preventDefault());
$("run-filter").addEventListener("input", () => {
  amend({ inner: undefined, ...Object.fromEntries(new FormData($("run-filter"))) });
  list();
});
$("side-by-side").addEventListener("click", () => {
  location.hash = link({ page: "pair", run: picked[0], other: picked[1] });
});
