// The explanations beside the board: each move's value, and why a game ended as it did.

import { html, signed, svg, table } from "./dom.js";
import { COLORS } from "./drawing.js";

export const RESULTS = { red: "Red wins", blue: "Blue wins", draw: "A draw" };

export const valueInWords = (advice, move) =>
  advice.exact ? ["loses", "draws", "wins"][advice.values[move] + 1] : signed(advice.values[move]);

export function analysisPanel(advice, board, mover, play) {
  const alike = advice.best.length === Object.keys(advice.values).length;
  const cell = (move) => {
    const best = advice.best.includes(move) && !alike;
    const text = valueInWords(advice, move) + (best ? " ★" : "");
    const attributes = { class: best ? "best" : "", "aria-label": `${move}: ${text}` };
    return html("button", { ...attributes, click: () => play(move) }, text);
  };
  const edges = board.edges.flatMap((ends, edge) =>
    `E${edge}Z` in advice.values
      ? [[`E${edge} (${ends.join("–")})`, ...Object.keys(COLORS).map((c) => cell(`E${edge}${c}`))]]
      : []);
  const claims = Object.keys(advice.values).filter((move) => move[0] === "V");
  const scale = advice.exact ? "Exact values" : "Values from −1 (a loss) to +1 (a win)";
  const colors = Object.entries(COLORS).map(([letter, color]) => `${letter} ${color}`);
  return [
    html("h2", {}, `Analysis, for ${mover}`),
    html("p", { class: "note" }, `${scale}: ${advice.source}. `,
      alike ? "No move is better than another." : `★ marks ${advice.exact ? "the best" : "its choice"}.`),
    html("div", { class: "scroll" },
      claims.length ? table("Claim a vertex", ["vertex", "value"], claims.map((m) => [m, cell(m)])) : [],
      edges.length ? table("Color an edge", ["edge", ...colors], edges) : []),
  ];
}

export function endingPanel(ending, position) {
  const [quantum, classical] = ending.verdicts;
  const exact = quantum.name === "SE";
  const names = [exact ? "Quantum" : "Quantum, approximated", "Classical"];
  const agreement = quantum.winner === classical.winner
    ? "The classical approximation agrees."
    : `The classical approximation says otherwise: ${RESULTS[classical.winner].toLowerCase()}.`;
  // The surrogate's stated error leaves out that of its model, so it would look like precision.
  const margin = (verdict) => (verdict === quantum && !exact ? "" : ` ± ${verdict.error.toFixed(3)}`);
  const verdicts = ending.verdicts.map((verdict, n) =>
    [names[n], signed(verdict.score, 3) + margin(verdict), RESULTS[verdict.winner]]);
  const owners = { [position.red_vertex]: " (red's)", [position.blue_vertex]: " (blue's)" };
  const rows = quantum.with_red.map((red, vertex) =>
    [`${vertex}${owners[vertex] ?? ""}`, bar(red, "red"), bar(quantum.with_blue[vertex], "blue")]);
  const sum = (numbers) => signed(numbers.reduce((total, each) => total + each), 3);
  rows.push(["sum", sum(quantum.with_red), sum(quantum.with_blue)]);
  return [
    html("h2", {}, "Why"),
    html("p", { class: "finding" }, html("b", {}, `${RESULTS[ending.winner]}. `), agreement),
    gauge(ending, exact ? "quantum" : quantum.name),
    table(`A score within ±${ending.boundary} is a draw.`, ["verdict", "score", "result"], verdicts),
    html("p", { class: "note" },
      ending.verdicts.map((verdict, n) => `${names[n]} (${verdict.name}): ${verdict.description}. `)),
    html("div", { class: "scroll", tabindex: 0 },
      table("Correlations: +1 always agrees, −1 always opposes. The score is red's sum less blue's.",
        ["vertex", "with red", "with blue"], rows)),
  ];
}

function bar(value, seat) {
  const picture = svg("svg", { viewBox: "-1 0 2 1", preserveAspectRatio: "none", "aria-hidden": true },
    svg("rect", { class: `bar ${seat}`, x: Math.min(value, 0), width: Math.abs(value), height: 1 }),
    svg("line", { class: "axis", y2: 1, "stroke-width": 0.02 }));
  return [html("span", {}, signed(value)), picture];
}

function gauge({ boundary, verdicts }, referee) {
  const reach = 1.5 * Math.max(2 * boundary, ...verdicts.map(({ score }) => Math.abs(score)));
  const at = (score) => (180 * score) / reach;
  const edge = Math.max(at(boundary), 0.6);
  const band = (name, x, width) => svg("rect", { class: name, x, width, y: -10, height: 20 });
  const marker = ({ score }, name, side) => [
    svg("path", { d: `M${at(score)} ${8 * side}l-5 ${9 * side}h10z` }),
    svg("text", { x: at(score), y: 26 * side }, `${name} ${signed(score)}`),
  ];
  const label = "Each score against the draw boundary, as the table below lists them";
  return svg("svg", { class: "gauge", viewBox: "-180 -36 360 72", role: "img", "aria-label": label },
    band("blue", -180, 180), band("red", 0, 180), band("draw", -edge, 2 * edge),
    svg("text", { x: -148 }, "blue wins"), svg("text", { x: 150 }, "red wins"),
    edge > 15 ? svg("text", {}, "draw") : [],
    marker(verdicts[0], referee, -1), marker(verdicts[1], "classical", 1));
}
