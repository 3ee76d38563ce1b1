// The drawing of a board that is being made. A point is { name, x, y }, and an edge two names.

import { $, svg } from "./dom.js";
import { outline, shortened } from "./drawing.js";

const REACH = 75;
const radiusFor = (points) => Math.min(7, 26 / Math.sqrt(points.length));

export function drawSketch(points, edges, owners, chosen) {
  const [at, radius] = [new Map(points.map((point) => [point.name, point])), radiusFor(points)];
  const vertex = ({ name, x, y }) => {
    const owner = ["red", "blue"].find((seat) => owners[seat] === name);
    const attributes = { class: `${owner ?? ""} ${name === chosen ? "chosen" : ""}`, transform: `translate(${x} ${y})` };
    return svg("g", attributes, svg("path", { d: outline(owner, radius) }),
      svg("text", name.length > 2 ? { class: "name", y: 1.9 * radius } : {}, shortened(name)));
  };
  $("canvas").setAttribute("font-size", 1.1 * radius);
  $("canvas").replaceChildren(
    ...edges.map(([u, v]) => svg("line", { x1: at.get(u).x, y1: at.get(u).y, x2: at.get(v).x, y2: at.get(v).y })),
    ...points.map(vertex));
}

// Where a tap landed, and the point there if there is one.
export function tapped({ clientX, clientY }, points) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform($("canvas").getScreenCTM().inverse());
  const distance = (point) => Math.hypot(point.x - x, point.y - y);
  const [nearest] = points.toSorted((a, b) => distance(a) - distance(b));
  return { x, y, name: nearest && distance(nearest) < 1.7 * radiusFor(points) ? nearest.name : undefined };
}

// A point for each name: the `kept` one, or else one of the server's `places`, or a free spot.
export function placed(names, kept, places) {
  const points = [...kept];
  names.forEach((name, vertex) => {
    if (points.some((point) => point.name === name)) return;
    const place = !kept.length && places?.[vertex];
    points.push({ name, ...(place ? { x: REACH * place[0], y: -REACH * place[1] } : freeSpot(points)) });
  });
  return points;
}

// Whether an edge runs through a vertex that it does not join, where it would hide other edges.
export function isCrowded(points, edges) {
  const at = new Map(points.map((point) => [point.name, point]));
  return edges.some((edge) => points.some(({ name, x, y }) => {
    const [from, to] = edge.map((end) => at.get(end));
    const [right, down] = [to.x - from.x, to.y - from.y];
    const along = Math.min(1, Math.max(0, ((x - from.x) * right + (y - from.y) * down) / (right ** 2 + down ** 2)));
    return !edge.includes(name) && Math.hypot(from.x + along * right - x, from.y + along * down - y) < radiusFor(points);
  }));
}

// Every point anew: at the server's `places`, or else on a circle.
export function laidOut(points, names, places) {
  const turn = (n) => (2 * Math.PI * n) / points.length;
  const fresh = places ? placed(names, [], places) : points.map(({ name }, n) => ({ name, x: REACH * Math.sin(turn(n)), y: -REACH * Math.cos(turn(n)) }));
  return placed(points.map(({ name }) => name), fresh);
}

export const withinCanvas = ({ x, y }) => ({ x: Math.min(112, Math.max(-112, x)), y: Math.min(84, Math.max(-82, y)) });

function freeSpot(points) {
  const spots = Array.from({ length: 144 }, (_, n) => ({ x: REACH * Math.sin(n), y: -REACH * Math.cos(n) }));
  const room = ({ x, y }) => Math.min(...points.map((point) => Math.hypot(point.x - x, point.y - y)));
  return spots.reduce((best, spot) => (room(spot) > room(best) ? spot : best));
}

// For a game's address: centered, and within the unit circle.
export function placesField(points) {
  const middle = (axis) =>
    (Math.min(...points.map((p) => p[axis])) + Math.max(...points.map((p) => p[axis]))) / 2;
  const places = points.map(({ x, y }) => [x - middle("x"), middle("y") - y]);
  const reach = Math.max(...places.map((place) => Math.hypot(...place)));
  return places.map((place) => place.map((each) => (each / reach).toFixed(2))).join(";");
}
