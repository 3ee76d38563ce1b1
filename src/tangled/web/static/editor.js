// Making a board. The server reads the list or the file, and the drawing shows what it understood.

import { $, Superseded, boardField, guarded, html, link, query, sentence, vertexName } from "./dom.js";
import { ask, supersede } from "./server.js";
import { drawSketch, isCrowded, laidOut, placed, placesField, tapped, withinCanvas } from "./sketch.js";

const SETTINGS = { red: "red's vertex", blue: "blue's vertex", epsilon: "the draw boundary", anneal_ns: "the anneal time" };
const FIELDS = [...Object.keys(SETTINGS), "format", "header"];
const EMPTY = {
  text: "",
  written: false, // by the drawing, so that the text is a plain list of edges
  file: null, // { name, bytes }
  points: [], // those that the user has placed, or has seen while drawing
  loose: [], // the names of those without an edge
  ...Object.fromEntries(FIELDS.map((name) => [name, ""])),
};
const NO_GRAPH = { vertices: [], edges: [], stated: {} };
const TYPING = 300; // milliseconds
const MOST_BYTES = 128_000;
const OPTION = /--(?:format (\w+)|(no-)?header)/g;
const fields = $("own").elements;
const past = [];
let draft = { ...EMPTY, ...JSON.parse(localStorage.draft ?? "{}") };
let shown = { ...NO_GRAPH, points: [] }; // the draft as it is understood, with edges by name
let reading = Promise.resolve();
let chosen = null; // the name of a vertex
let picked = null; // the file, while it may still be read again

const quoted = (name) => (/^[\p{L}\p{N}_]+$/u.test(name) ? name : `"${name.replaceAll('"', '""')}"`);
const listed = (edges) => edges.map((edge) => edge.map(quoted).join(" ")).join("\n");

function change(changes, pause = 0) {
  // A run of keys in one field is one step for Undo.
  const typing = pause ? Object.keys(changes)[0] : undefined;
  if (!typing || past.at(-1)?.typing !== typing) past.push({ draft, typing });
  draft = { ...draft, ...changes };
  return showEditor(pause);
}

export function showEditor(pause = 0) {
  localStorage.draft = JSON.stringify(draft);
  for (const name of FIELDS) if (fields[name].value !== draft[name]) fields[name].value = draft[name];
  if ($("edges").value !== draft.text) $("edges").value = draft.text;
  $("file-name").textContent = draft.file ? `The board is read from ${draft.file.name}.` : "";
  [$("undo-edit").disabled, $("draw").ariaBusy] = [!past.length, true];
  supersede();
  return (reading = read(draft, pause));
}

async function read(wanted, pause) {
  if (pause) await new Promise((resume) => setTimeout(resume, pause));
  if (wanted !== draft) return;
  const { text, file, written, points, loose, ...settings } = wanted;
  const how = written ? { format: "edgelist", header: false } : { file_name: file?.name };
  const contents = new Blob([file ? Uint8Array.from(file.bytes) : text]);
  const found = !file && !text.trim() ? NO_GRAPH : await ask(`read-graph?${query({ ...settings, ...how })}`, contents)
    .catch((error) => (error instanceof Superseded ? null : { ...NO_GRAPH, fault: error.message, unread: true }));
  if (!found) return;
  const kept = points.filter(({ name }) => found.vertices.includes(name) || loose.includes(name));
  const edges = found.edges.map((edge) => edge.map((vertex) => found.vertices[vertex]));
  const isNew = String(edges) !== String(shown.edges) && shown.edges.length > 0;
  shown = { ...found, edges, points: placed(found.vertices, kept, found.places) };
  if (isNew && kept.length && isCrowded(shown.points, edges)) {
    shown.points = laidOut(shown.points, found.vertices, found.places);
    localStorage.draft = JSON.stringify((draft = { ...draft, points: shown.points }));
  }
  if (file) $("edges").value = listed(edges);
  select(chosen);
  $("understood").replaceChildren(...understood(shown));
  $("draw").ariaBusy = false;
}

function select(name) {
  const { board, points, edges } = shown;
  chosen = points.some((point) => point.name === name) ? name : null;
  const owners = board ? { red: vertexName(board, board.red), blue: vertexName(board, board.blue) } : draft;
  drawSketch(points, edges, owners, chosen);
  for (const id of ["make-red", "make-blue", "delete"]) $(id).disabled = chosen === null;
}

// The server's words name the command line's options. Here each becomes a button.
function withChoices(text) {
  const words = (_, format, no) => (format ? `the format ${format}` : no ? "no header" : "a header");
  const buttons = [...text.matchAll(OPTION)].map((match) => {
    const choice = match[1] ? { format: match[1] } : { header: String(!match[2]) };
    return html("button", { type: "button", click: () => change(choice) }, `Use ${words(...match)}`);
  });
  return [sentence(text.replace(OPTION, words).replace("--format", "format")), " ", buttons];
}

function understood({ board, fault, stated, vertices, points }) {
  if (fault) return [html("p", { class: "fault" }, withChoices(fault))];
  if (!board) return [];
  const unused = points.map(({ name }) => name).filter((name) => !vertices.includes(name));
  const replaced = Object.keys(stated).filter((name) => draft[name].trim() && draft[name] !== stated[name]);
  const notes = [
    ...replaced.map((name) => `the source gives ${stated[name]} for ${SETTINGS[name]}, and your ${draft[name]} replaces it`),
    ...(unused.length ? [`without an edge, and so left out: ${unused.join(", ")}`] : []),
    ...board.notes,
  ];
  return [
    html("p", { class: "finding" }, `${board.vertices} vertices and ${board.edges.length} edges. Red owns `,
      `${vertexName(board, board.red)}, and blue ${vertexName(board, board.blue)}. The draw boundary is ${board.epsilon}, `,
      `and the anneal takes ${board.anneal_ns} ns.`),
    html("ul", { class: "note" }, notes.map((note) => html("li", {}, withChoices(note)))),
  ];
}

// What a source states must outlive it, when a list of edges takes its place.
const statedFields = () => Object.fromEntries(Object.entries(shown.stated).filter(([name]) => !draft[name]));

function redraw(edges, points) {
  const names = points.map(({ name }) => name);
  const settings = { ...draft, ...statedFields() };
  // An owner may be typed in another case or by a file's id, and goes only with its vertex.
  for (const seat of ["red", "blue"].filter((each) => settings[each])) {
    const owner = shown.board ? vertexName(shown.board, shown.board[seat]) : settings[seat];
    settings[seat] = shown.points.some(({ name }) => name === owner) && !names.includes(owner) ? "" : owner;
  }
  const loose = names.filter((name) => !edges.flat().includes(name));
  return change({ ...settings, text: listed(edges), written: true, file: null, format: "", header: "", points, loose });
}

function tap(event) {
  const { points, edges, unread } = shown;
  const { x, y, name } = tapped(event, points);
  if (unread) throw new Error("the list cannot be read, so it cannot be drawn on. Correct it, or press Clear.");
  if (name === undefined) {
    const free = String(Math.max(-1, ...points.map((point) => (/^\d+$/.test(point.name) ? point.name : -1))) + 1);
    chosen = null;
    return change({ points: [...points, { name: free, x, y }], loose: [...draft.loose, free] });
  }
  if (chosen === null || chosen === name) return select(chosen === name ? null : name);
  const ends = [chosen, name];
  const others = edges.filter((edge) => !ends.every((end) => edge.includes(end)));
  chosen = null;
  return redraw(others.length < edges.length ? others : [...edges, ends], points);
}

function remove() {
  if (chosen === null) return;
  return redraw(shown.edges.filter((edge) => !edge.includes(chosen)), shown.points.filter(({ name }) => name !== chosen));
}

function own(seat, other) {
  const taken = (draft[other] || shown.stated[other]) === chosen;
  const before = shown.board ? vertexName(shown.board, shown.board[seat]) : "";
  const changes = { [seat]: chosen, ...(taken && { [other]: before }) };
  chosen = null;
  return change(changes);
}

const bytesOf = async (file) => [...new Uint8Array(await file.arrayBuffer())];

// A file brings its own settings, so those typed for another board go.
async function upload() {
  [picked] = $("upload").files;
  if (!picked) return;
  const { name, size } = picked;
  const bytes = size > MOST_BYTES ? null : await bytesOf(picked);
  $("upload").value = ""; // so that the same file can be chosen again
  if (!bytes) throw new Error(`${name} is over ${MOST_BYTES.toLocaleString("en")} bytes: use the command line for it`);
  await change({ ...EMPTY, file: { name, bytes } });
}

async function submit() {
  const { file } = draft;
  // A browser will not read a file again once it has changed.
  const now = file && picked?.name === file.name && await bytesOf(picked).catch(() => []);
  if (now && String(now) !== String(file.bytes)) {
    picked = null;
    throw new Error(`${file.name} has changed since you chose it. Choose it again.`);
  }
  const { board, fault, points, vertices } = shown;
  if (!board) throw new Error(withChoices(fault ?? "there are no edges yet: draw some, list them or choose a file")[0]);
  const name = file && board.name === "my board" ? file.name.replace(/\.\w+$/, "").slice(0, 200) : board.name;
  const drawn = vertices.map((vertex) => points.find((point) => point.name === vertex));
  const places = draft.points.length ? placesField(drawn) : undefined;
  location.hash = link({ board: boardField({ ...board, name }), places });
}

// Each act waits for the one before it, and for the reading of what is typed.
let acts = Promise.resolve();
const inTurn = (act) => (event) => {
  if (event.type === "submit") event.preventDefault();
  acts = acts.then(guarded(async () => {
    for (let awaited; awaited !== reading;) await (awaited = reading);
    await act(event);
  }));
};

function undo() {
  if (past.length) ({ draft } = past.pop());
  return showEditor();
}

let drag = null; // the vertex under the pointer, where that went down, and whether it has moved

$("canvas").addEventListener("pointerdown", (event) => {
  drag = { name: tapped(event, shown.points).name, from: [event.clientX, event.clientY], moved: false };
});
addEventListener("pointermove", (event) => {
  if (drag?.name === undefined || !event.buttons) return;
  drag.moved ||= Math.hypot(event.clientX - drag.from[0], event.clientY - drag.from[1]) > 6; // a tap may wobble
  if (!drag.moved) return;
  const place = withinCanvas(tapped(event, shown.points));
  shown.points = shown.points.map((point) => (point.name === drag.name ? { ...point, ...place } : point));
  select(chosen);
});
addEventListener("pointerup", () => {
  if (drag?.moved && drag.name !== undefined) change({ points: shown.points });
  if (drag) drag.name = undefined;
});
$("canvas").addEventListener("click", (event) => drag?.moved || inTurn(tap)(event));
$("lay-out").addEventListener("click", inTurn(() => change({ points: laidOut(shown.points, shown.vertices, shown.places) })));
$("delete").addEventListener("click", inTurn(remove));
$("make-red").addEventListener("click", inTurn(() => own("red", "blue")));
$("make-blue").addEventListener("click", inTurn(() => own("blue", "red")));
$("undo-edit").addEventListener("click", inTurn(undo));
$("clear").addEventListener("click", inTurn(() => change(EMPTY)));
$("upload").addEventListener("change", inTurn(upload));
$("own").addEventListener("submit", inTurn(submit));
$("edges").addEventListener("input", () => {
  const fromFile = draft.file && { ...statedFields(), file: null, format: "", header: "" };
  change({ text: $("edges").value, written: false, ...fromFile }, TYPING);
});
for (const name of FIELDS) fields[name].addEventListener("input", () => change({ [name]: fields[name].value }, TYPING));
addEventListener("keydown", (event) => {
  if ($("draw").hidden || event.target.matches("input, textarea")) return;
  if (["Delete", "Backspace"].includes(event.key)) inTurn(remove)(event);
  if (event.key === "z" && (event.ctrlKey || event.metaKey)) inTurn(undo)(event);
});
