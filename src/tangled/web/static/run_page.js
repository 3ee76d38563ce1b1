// One run's results, alone or beside another's.

import { $, Superseded, address, html, link, query, sentence } from "./dom.js";
import { RUN_COLUMNS, cautioned, dateOf, resultOf, withInterval } from "./run_list.js";
import { ask } from "./server.js";
import { rounded, sortedTable } from "./sorted_table.js";

// The tables that come first, with their titles and their order.
const TABLES = {
  "gaps.csv": ["What the true reward gains"],
  "controls.csv": ["Learned or searched?"],
  "ratings.csv": ["Standings", "-elo"],
  "matches.csv": ["Match results"],
  "sweep.csv": ["The sweep's points"],
  "designs.csv": ["Designs"],
  "curves.csv": ["Learning curves"],
  "verdicts.csv": ["The best rival in each setting"],
};

export const runRoute = (run, rest = "") => `runs/${encodeURIComponent(run)}${rest}`;
const download = (run, name) => html("a", { href: `api/${runRoute(run.id, `/file?${query({ name })}`)}` }, name);

const pictures = (figures) => Object.entries(figures).map(([name, src]) =>
  html("img", { src, alt: `The figure "${name}". The tables on this page hold its numbers.` }));

// Content that comes later, or else the reason why it does not.
function later(waiting, promise) {
  const node = html("div", {}, html("p", { class: "note" }, waiting));
  promise.then((children) => node.replaceChildren(...children), (error) => {
    if (!(error instanceof Superseded)) node.replaceChildren(html("p", { class: "note" }, sentence(error.message)));
  });
  return node;
}

function storedTable(run, { file, rows: [headings = [], ...rows], total }) {
  const [title = file, order] = Object.hasOwn(TABLES, file) ? TABLES[file] : [];
  const columns = headings.map((heading, place) => {
    const value = (row) => row[place] ?? "";
    const cell = (row) => (/^-?\d*[.e]/.test(value(row)) && isFinite(value(row)) ? rounded(Number(value(row))) : value(row));
    return { heading: heading.replaceAll("_", " "), value, cell };
  });
  const cut = total > rows.length ? `These are the first ${rows.length} of ${total} rows. ` : "";
  return html("details", title === file ? {} : { open: "" },
    html("summary", {}, title), sortedTable(columns, rows, order),
    html("p", { class: "note" }, cut, "Download ", download(run, file), "."));
}

function sections(run) {
  const known = Object.keys(TABLES);
  const rank = ({ file }) => (known.includes(file) ? known.indexOf(file) : known.length);
  const tables = run.tables.toSorted((a, b) => rank(a) - rank(b)).map((each) => storedTable(run, each));
  const facts = [run.kind, run.board, run.rewards.join(", "), run.state, dateOf(run)].filter(Boolean);
  const links = [
    run.games && html("a", { href: link({ page: "games", run: run.id }) }, "Its games"),
    run.report && html("a", { href: `api/${runRoute(run.id, "/report")}` }, "Open the report"),
    run.parent && html("a", { href: link({ page: "run", run: run.parent }) }, "The run that holds it"),
  ];
  return [
    html("h2", {}, run.name),
    html("p", { class: "note" }, facts.join(" · ")),
    run.result || run.fault || run.cautions.length ? html("p", { class: "finding" }, resultOf(run)) : [],
    run.command
      ? html("pre", {}, run.command)
      : html("p", { class: "note" }, "This run did not record its command. Its run.json has its settings."),
    run.state === "stopped" ? html("p", {}, "It stopped before its end. The same command goes on with it.") : [],
    html("p", { class: "row" }, links.filter(Boolean)),
    tables.slice(0, 1),
    run.fault ? [] : later("Drawing its figures…", ask(runRoute(run.id, "/figures")).then(pictures)),
    tables.slice(1),
    run.parts.length ? [html("h3", {}, "The runs inside it"), sortedTable(RUN_COLUMNS, run.parts)] : [],
    html("h3", {}, "Files"),
    html("p", { class: "row" }, run.files.map((name) => download(run, name))),
  ];
}

export async function showRun() {
  $("run-view").replaceChildren();
  $("run-view").append(html("section", {}, sections(await ask(runRoute(address().run)))));
}

function comparison({ measure, rows, warnings, figures }) {
  const columns = [
    { heading: "run", value: (row) => row.run },
    { heading: "item", value: (row) => row.item },
    { heading: measure, value: (row) => row.value, cell: withInterval },
  ];
  return [html("p", {}, cautioned(warnings)), html("div", { class: "pair" }, sortedTable(columns, rows, "item"), html("div", {}, pictures(figures)))];
}

export async function showPair() {
  const { run, other } = address();
  $("pair-view").replaceChildren();
  const both = await Promise.all([run, other].map((id) => ask(runRoute(id))));
  $("pair-view").append(
    later("Comparing…", ask(runRoute(run, `/comparison?${query({ other })}`)).then(comparison)),
    html("div", { class: "pair" }, both.map((each) => html("section", {}, sections(each)))));
}
