// A board as a picture that can be played on. A cage has three coordinates, and turns.

import { set, svg, vertexName } from "./dom.js";

export const COLORS = { Z: "gray", G: "green", P: "purple" };
const RADIUS = 100;
const FINGER = 22; // pixels
const MOST_ZOOM = 5;
const LONGEST_NAME = 12;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const between = (a, b, share) => a.map((start, axis) => start + share * (b[axis] - start));

export const shortened = (name) => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name);

// A square for red's vertex, a diamond for blue's, and else a circle.
export const outline = (owner, r) => ({
  red: `M${-r} ${-r}H${r}V${r}H${-r}Z`,
  blue: `M0 ${-1.35 * r}L${1.35 * r} 0L0 ${1.35 * r}L${-1.35 * r} 0Z`,
})[owner] ?? `M0 ${r}A${r} ${r} 0 1 1 0.01 ${r}Z`;

export class Drawing {
  // `choose` gets "E3" or "V2", and a color's letter if one was typed.
  constructor(root, choose) {
    Object.assign(this, { root, choose, places: [] });
    root.addEventListener("pointerdown", (event) => {
      this.grip = this.isCage || this.zoom > 1 ? [event.clientX, event.clientY] : null;
      this.dragged = false;
    });
    root.addEventListener("click", (event) => {
      // A label or a vertex comes before the wide, unseen border of an edge that lies over it.
      const under = event.detail ? document.elementsFromPoint(event.clientX, event.clientY) : [];
      const hit = under.find((node) => node.matches(".tag, .vertex path")) ?? (event.detail && this.nearest(event));
      const part = (hit || event.target).closest("g");
      if (part && !this.dragged) this.choose(part.id);
    });
    addEventListener("pointerup", () => (this.grip = null));
    addEventListener("pointermove", (event) => {
      if (!this.grip) return;
      const [right, down] = [event.clientX - this.grip[0], event.clientY - this.grip[1]];
      if (!this.dragged && Math.hypot(right, down) < 6) return; // a tap may wobble
      [this.grip, this.dragged] = [[event.clientX, event.clientY], true];
      if (this.isCage) return this.turn(right / 150 / this.zoom, down / 150 / this.zoom);
      const scale = root.getScreenCTM().a;
      this.frame([this.middle[0] - right / scale, this.middle[1] - down / scale]);
    });
    root.addEventListener("keydown", (event) => {
      if (!this.isCage || !ARROWS[event.key]) return;
      event.preventDefault();
      this.turn(...ARROWS[event.key].map((way) => way * 0.2));
    });
  }

  get isCage() {
    return this.places[0]?.length === 3;
  }

  // The free label that a finger most likely meant.
  nearest({ clientX, clientY }) {
    const distance = (tag) => {
      const { x, y, width, height } = tag.getBoundingClientRect();
      return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
    };
    const tags = [...this.root.querySelectorAll(".free:not(.behind) .tag")];
    return tags.filter((tag) => distance(tag) < FINGER).sort((a, b) => distance(a) - distance(b))[0];
  }

  zoomBy(factor) {
    this.zoom = Math.min(MOST_ZOOM, Math.max(1, this.zoom * factor));
    this.frame(this.middle);
  }

  // Show the part around `middle`, as far as the board's edges allow.
  frame(middle) {
    const halves = this.reaches.map((reach) => Math.min(reach, Math.max(...this.reaches) / this.zoom));
    const room = (axis) => this.reaches[axis] - halves[axis];
    this.middle = middle.map((at, axis) => Math.min(room(axis), Math.max(-room(axis), at)));
    const corner = this.middle.map((at, axis) => at - halves[axis]);
    set(this.root, { viewBox: [...corner, ...halves.map((half) => 2 * half)].join(" ") });
    this.root.classList.toggle("zoomed", this.zoom > 1.01);
  }

  build(board, places) {
    Object.assign(this, { board, zoom: 1, places: places.map((place) => [...place]) });
    const lengths = board.edges.map(([u, v]) =>
      Math.hypot(...places[u].map((start, axis) => start - places[v][axis])));
    const usual = lengths.sort((a, b) => a - b)[Math.floor(lengths.length / 3)];
    // Every size in the style sheet is a multiple of this one.
    const [most, parts] = matchMedia("(max-width: 46rem)").matches ? [5.5, 7.6] : [4.6, this.isCage ? 13 : 12];
    this.unit = Math.min(most, Math.max(1.2, (usual * RADIUS) / parts));
    this.edges = board.edges.map((_, edge) => this.part(`E${edge}`,
      ["halo", "stroke", "core"].map((name) => svg("line", { class: name })),
      svg("circle", { class: "tag", r: 1.5 * this.unit }), svg("text")));
    const names = places.map((_, vertex) => shortened(vertexName(board, vertex)));
    const longest = Math.max(...names.map((name) => name.length));
    const beside = Boolean(board.labels) && longest > 2; // they would not fit inside
    this.vertices = names.map((name, vertex) => {
      const at = beside ? { class: "name", y: (places[vertex][1] > 0 ? -4 : 4) * this.unit } : {};
      return this.part(`V${vertex}`, svg("path"), svg("text", at, name));
    });
    const margins = beside ? [Math.max(3, 0.6 * longest), 5.5] : [3, 3];
    const reach = (axis) =>
      RADIUS * (this.isCage ? 1 : Math.max(0.2, ...places.map((p) => Math.abs(p[axis])))) + margins[axis] * this.unit;
    set(this.root, {
      class: this.isCage ? "cage" : "",
      "font-size": this.unit,
      tabindex: this.isCage ? 0 : -1,
    });
    this.reaches = [reach(0), reach(1)];
    this.frame([0, 0]);
    this.root.replaceChildren(...this.edges, ...this.vertices);
    if (this.isCage) { // red starts at the front left, where it cannot hide blue
      this.aim(places[board.red].map((at, axis) => at - places[board.blue][axis]));
      this.turn(-1, 0.15);
    }
    this.place();
  }

  part(name, ...children) {
    const node = svg("g", { id: name, role: "button" }, ...children);
    set(node, {
      focus: () => node.matches(":focus-visible") && node.classList.contains("behind") && this.face(name),
      keydown: (event) => {
        const letter = event.key.toUpperCase();
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        if (!(letter in COLORS || event.key === "Enter" || event.key === " ")) return;
        event.preventDefault();
        this.choose(name, letter in COLORS ? letter : undefined);
      },
    });
    return node;
  }

  show(position, lastMove = "", hints = []) {
    const isOf = (node) => (move) => move.replace(/[ZGP]$/, "") === node.id;
    const mark = (node, kinds, label) => {
      const free = position.legal.some(isOf(node));
      const extras = { free, last: isOf(node)(lastMove), hinted: hints.some(isOf(node)) };
      set(node, {
        class: [...kinds, ...Object.keys(extras).filter((name) => extras[name])].join(" "),
        tabindex: free ? 0 : -1,
        "aria-label": label,
        "aria-disabled": !free,
      });
    };
    this.edges.forEach((node, edge) => {
      const letter = " ZGP"[position.state[edge]].trim();
      const ends = this.board.edges[edge].map((end) => vertexName(this.board, end));
      mark(node, ["edge", letter], `Edge ${edge}, ${ends.join(" to ")}, ${COLORS[letter] ?? "uncolored"}`);
      node.lastChild.textContent = letter || edge;
    });
    this.vertices.forEach((node, vertex) => {
      const owner = ["red", "blue"].find((seat) => position[`${seat}_vertex`] === vertex);
      const r = this.unit * (owner ? 2.1 : this.isCage ? 1.4 : 1.8);
      set(node.firstChild, { d: outline(owner, r) });
      mark(node, ["vertex", owner ?? ""], `Vertex ${vertexName(this.board, vertex)}${owner ? `, ${owner}'s` : ""}`);
    });
    this.place();
  }

  turn(right, down) {
    const spin = (a, b, angle) =>
      [a * Math.cos(angle) + b * Math.sin(angle), b * Math.cos(angle) - a * Math.sin(angle)];
    for (const place of this.places) {
      [place[0], place[2]] = spin(place[0], place[2], right);
      [place[1], place[2]] = spin(place[1], place[2], -down);
    }
    this.place();
  }

  // Turn a cage until the part or the move `name` is in front, if it is out of sight. A flat board slides.
  face(name) {
    const number = parseInt(name.slice(1));
    const ends = name[0] === "V" ? [number, number] : this.board.edges[number];
    const middle = between(this.places[ends[0]], this.places[ends[1]], 0.5);
    if (!this.isCage) return this.frame([RADIUS * middle[0], -RADIUS * middle[1]]);
    if (middle[2] >= (this.zoom > 1 ? 0.9 : 0.3)) return;
    this.aim(middle);
    this.turn(0.17, 0.11); // seen head on, a symmetric cage's two sides would coincide
  }

  aim([x, y, z]) {
    this.turn(-Math.atan2(x, z), Math.atan2(y, Math.hypot(x, z)));
  }

  place() {
    const flat = this.places.map(([x, y]) => [RADIUS * x, -RADIUS * y]);
    const ends = this.board.edges.map((edge) => edge.map((vertex) => flat[vertex]));
    this.edges.forEach((node, edge) => {
      const [[x1, y1], [x2, y2]] = ends[edge];
      const [x, y] = between(...ends[edge], this.isCage ? 0.5 : clearShare(ends, edge));
      node.querySelectorAll("line").forEach((line) => set(line, { x1, y1, x2, y2 }));
      set(node.querySelector("circle"), { cx: x, cy: y });
      set(node.lastChild, { x, y });
      const [u, v] = this.board.edges[edge];
      node.classList.toggle("behind", this.places[u][2] + this.places[v][2] < 0);
    });
    this.vertices.forEach((node, vertex) => {
      set(node, { transform: `translate(${flat[vertex]})` });
      node.classList.toggle("behind", this.places[vertex][2] < -0.2);
    });
  }
}

// How far along an edge its label stands: in the middle, unless another edge crosses there.
function clearShare(ends, edge) {
  const clearance = (share) => {
    const [x, y] = between(...ends[edge], share);
    const distances = ends.map(([[x1, y1], [x2, y2]], other) => {
      const along = ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2);
      const [nearX, nearY] = between([x1, y1], [x2, y2], Math.min(1, Math.max(0, along)));
      return other === edge ? 8 : Math.hypot(x - nearX, y - nearY);
    });
    return Math.min(...distances);
  };
  return [0.5, 0.35, 0.65].reduce((best, share) => (clearance(share) > clearance(best) ? share : best));
}
