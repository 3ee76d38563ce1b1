// The explanations beside the board: each move's value, and why a game ended as it did.

import { html, signed, svg, table, vertexName } from "./dom.js";
import { COLORS } from "./drawing.js";

export const RESULTS = { red: "Red wins", blue: "Blue wins", draw: "A draw", "too close to call": "Too close to call" };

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
      ? [[`E${edge} (${ends.map((end) => vertexName(board, end)).join("–")})`, ...Object.keys(COLORS).map((c) => cell(`E${edge}${c}`))]]
      : []);
  const claims = Object.keys(advice.values).filter((move) => move[0] === "V");
  const claim = (move) => (board.labels ? `${move} (${board.labels[move.slice(1)]})` : move);
  const scale = advice.exact ? "Exact values" : "Values from −1 (a loss) to +1 (a win)";
  const colors = Object.entries(COLORS).map(([letter, color]) => `${letter} ${color}`);
  return [
    html("h2", {}, `Analysis, for ${mover}`),
    html("p", { class: "note" }, `${scale}: ${advice.source}. `,
      alike ? "No move is better than another." : `★ marks ${advice.exact ? "the best" : "its choice"}.`),
    html("div", { class: "scroll" },
      claims.length ? table("Claim a vertex", ["vertex", "value"], claims.map((m) => [claim(m), cell(m)])) : [],
      edges.length ? table("Color an edge", ["edge", ...colors], edges) : []),
  ];
}

const isEstimate = ({ name }) => /^(learned|surrogate)/.test(name);

const LEADS = { red: "red leads", blue: "blue leads", draw: "it is a draw" };

export function headline({ winner, verdicts: [referee], refining }) {
  if (refining) return `${isEstimate(referee) ? "By a quick estimate," : "So far"} ${LEADS[winner] ?? `it is ${winner}`}.`;
  return `${RESULTS[winner]}${isEstimate(referee) ? ", by an approximation of the quantum anneal" : ""}.`;
}

export const progressNote = ({ stage, share }) => [
  html("progress", { value: share, "aria-label": stage }),
  ` ${stage}. The true verdict can take several minutes.`,
];

// The first verdict decides. A run's game has the run's own, which may be only as recorded.
export function endingPanel(ending, position, board, ofRun) {
  const [referee, other] = ending.verdicts;
  const names = ofRun
    ? ["Referee", "Approximation"]
    : [isEstimate(referee) ? "Quick estimate" : "Quantum", "Classical"];
  const subject = ofRun ? "The run's approximation" : "The classical approximation";
  const isCalled = !ending.refining && referee.winner in LEADS;
  const agreement = other?.winner === referee.winner
    ? `${subject} agrees.`
    : other && `${subject} says otherwise: ${RESULTS[other.winner].toLowerCase()}.`;
  // The surrogate's stated error leaves out that of its model, so it would look like precision.
  const margin = (verdict) => (isEstimate(verdict) || verdict.error === null ? "" : ` ± ${verdict.error.toFixed(3)}`);
  const score = (verdict) => (verdict.score === null ? "as recorded" : signed(verdict.score, 3) + margin(verdict));
  const note = ({ name, description, recorded_because: cause }, n) =>
    `${names[n]} (${name}): ${description}. ${cause ? `Its verdict is the recorded one, since ${cause}. ` : ""}`;
  return [
    html("h2", {}, "Why"),
    html("p", { class: "finding" }, html("b", {}, `${headline(ending)} `), (isCalled && agreement) || ""),
    ending.refining ? html("p", { id: "refining", class: "note" }) : "",
    referee.score === null ? "" : gauge(ending),
    table(`A score within ±${ending.boundary} is a draw.`, ["verdict", "score", "result"],
      ending.verdicts.map((verdict, n) => [names[n], score(verdict), RESULTS[verdict.winner]])),
    html("p", { class: "note" }, ending.verdicts.map(note)),
    referee.with_red ? correlations(referee, position, board) : "",
  ];
}

function correlations({ with_red, with_blue }, position, board) {
  const owners = { [position.red_vertex]: " (red's)", [position.blue_vertex]: " (blue's)" };
  const rows = with_red.map((red, vertex) =>
    [`${vertexName(board, vertex)}${owners[vertex] ?? ""}`, bar(red, "red"), bar(with_blue[vertex], "blue")]);
  const sum = (numbers) => signed(numbers.reduce((total, each) => total + each), 3);
  return html("div", { class: "scroll", tabindex: 0 },
    table("Correlations: +1 always agrees, −1 always opposes. The score is red's sum less blue's.",
      ["vertex", "with red", "with blue"], [...rows, ["sum", sum(with_red), sum(with_blue)]]));
}

function bar(value, seat) {
  const picture = svg("svg", { viewBox: "-1 0 2 1", preserveAspectRatio: "none", "aria-hidden": true },
    svg("rect", { class: `bar ${seat}`, x: Math.min(value, 0), width: Math.abs(value), height: 1 }),
    svg("line", { class: "axis", y2: 1, "stroke-width": 0.02 }));
  return [html("span", {}, signed(value)), picture];
}

function gauge({ boundary, verdicts: all }) {
  const verdicts = all.filter(({ score }) => score !== null);
  const reach = 1.5 * Math.max(2 * boundary, ...verdicts.map(({ score }) => Math.abs(score)));
  const at = (score) => (180 * score) / reach;
  const edge = Math.max(at(boundary), 0.6);
  const band = (name, x, width) => svg("rect", { class: name, x, width, y: -10, height: 20 });
  const marker = ({ score, name }, side) => [
    svg("path", { d: `M${at(score)} ${8 * side}l-5 ${9 * side}h10z` }),
    svg("text", { x: at(score), y: 26 * side }, `${name.split(":")[0]} ${signed(score)}`),
  ];
  const label = "Each score against the draw boundary, as the table below lists them";
  return svg("svg", { class: "gauge", viewBox: "-180 -36 360 72", role: "img", "aria-label": label },
    band("blue", -180, 180), band("red", 0, 180), band("draw", -edge, 2 * edge),
    svg("text", { x: -148 }, "blue wins"), svg("text", { x: 150 }, "red wins"),
    edge > 15 ? svg("text", {}, "draw") : [],
    verdicts.map((verdict, n) => marker(verdict, n ? 1 : -1)));
}
