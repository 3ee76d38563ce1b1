// Drawing a board. The list of edges is what counts, and the drawing writes it.

import { $, ask, boardField, guarded, link, svg } from "./dom.js";

const NEAR = 12;
let points = [];
let edges = [];
let chosen = null;

const listed = () => edges.map((edge) => edge.join(" ")).join("\n");

function redraw() {
  $("canvas").replaceChildren(
    ...edges.map(([u, v]) =>
      svg("line", { x1: points[u].x, y1: points[u].y, x2: points[v].x, y2: points[v].y })),
    ...points.flatMap(({ x, y }, vertex) => [
      svg("circle", { cx: x, cy: y, r: 7, class: vertex === chosen ? "chosen" : "" }),
      svg("text", { x, y }, String(vertex)),
    ]));
  [$("edges").value, $("upload").value] = [listed(), ""];
}

function tap(event) {
  const toDrawing = $("canvas").getScreenCTM().inverse();
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toDrawing);
  const vertex = points.findIndex(({ x, y }) => Math.hypot(x - at.x, y - at.y) < NEAR);
  if (vertex < 0) points.push(at);
  else if (chosen !== null && chosen !== vertex) {
    const edge = [Math.min(chosen, vertex), Math.max(chosen, vertex)];
    const others = edges.filter((each) => String(each) !== String(edge));
    edges = others.length < edges.length ? others : [...edges, edge];
  }
  chosen = chosen === null && vertex >= 0 ? vertex : null;
  redraw();
}

// The drawn places of the vertices that have edges, centered and within the unit circle.
function drawnPlaces() {
  const used = points.filter((_, vertex) => edges.flat().includes(vertex));
  const middle = (axis) =>
    (Math.min(...used.map((p) => p[axis])) + Math.max(...used.map((p) => p[axis]))) / 2;
  const places = used.map(({ x, y }) => [x - middle("x"), middle("y") - y]);
  const reach = Math.max(...places.map((place) => Math.hypot(...place)));
  return places.map((place) => place.map((each) => (each / reach).toFixed(2))).join(";");
}

async function submit() {
  const [file] = $("upload").files;
  const settings = new URLSearchParams(new FormData($("own")));
  const board = await ask(`read-board?${settings}`, file ?? new Blob([$("edges").value]));
  if (file && board.name === "my board") board.name = file.name.replace(/\.\w+$/, "");
  const places = !file && $("edges").value === listed() ? drawnPlaces() : undefined;
  const notes = board.notes.map((note) => `${note[0].toUpperCase()}${note.slice(1)}.`).join(" ");
  location.hash = link({ board: boardField(board), places, notes });
}

$("canvas").addEventListener("click", tap);
$("clear").addEventListener("click", () => {
  [points, edges, chosen] = [[], [], null];
  redraw();
});
$("edges").addEventListener("input", () => ($("upload").value = ""));
$("own").addEventListener("submit", guarded(submit));
