// Playing and replaying. The address holds the game, and each change of it is drawn afresh.

import { $, address, ask, guarded, html, link } from "./dom.js";
import { COLORS, Drawing } from "./drawing.js";
import { RESULTS, analysisPanel, endingPanel, valueInWords } from "./panels.js";

const FRIEND = "friend";
const OWN = "your board";
const drawing = new Drawing($("drawing"), (part, color) => {
  const brush = color ?? document.querySelector("[name=brush]:checked").value;
  const move = part[0] === "E" ? part + brush : part;
  if (view?.position.legal.includes(move)) play(move);
});
let named = null; // the names of the boards
let built = {}; // the setup that is drawn, and the fields that it is for
let view = null; // the game and its position, once both are shown

const newSeed = () => Math.floor(Math.random() * 1e9);
const isCurrent = (hash) => location.hash === hash;

function go(changes) {
  history.replaceState(null, "", link({ ...address(), ...changes }));
  return guarded(showGame)();
}

function gameInAddress() {
  const { board = "barbell", rules = "fixed", moves = "", at, ...rest } = address();
  const all = moves.split(/[\s,]+/).filter(Boolean);
  let source = board;
  try {
    if (board.startsWith("{")) source = JSON.parse(board);
  } catch {
    throw new Error("this link is cut short. Copy it again, or start a new game.");
  }
  const shown = at === undefined ? all : all.slice(0, Number(at));
  return { ...rest, all, replay: at !== undefined, request: { board: source, rules, moves: shown } };
}

function fill(select, values, chosen) {
  if (String([...select.options].map((option) => option.value)) !== String(values)) {
    select.replaceChildren(...values.map((value) => html("option", { value }, value)));
  }
  select.value = chosen;
}

async function setUp({ request: { board, rules }, places }, hash) {
  const key = JSON.stringify([board, rules, places]);
  if (built.key === key) return;
  const setup = await ask("setup", { board, rules });
  if (!isCurrent(hash)) return;
  const drawn = (places ?? "").split(";").map((pair) => pair.split(",").map(Number));
  const fits = drawn.length === setup.places.length && drawn.every((p) => p.length === 2 && p.every(isFinite));
  drawing.build(setup.board, fits ? drawn : setup.places);
  drawing.face(`V${setup.board.red}`);
  built = { key, ...setup };
}

function showControls(game) {
  const { board, rules, moves } = game.request;
  const isNamed = typeof board === "string";
  fill($("board"), isNamed ? named : [...named, OWN], isNamed ? built.board.name : OWN);
  fill($("opponent"), [...built.opponents, FRIEND], game.opponent);
  [$("rules").value, $("seat").value, $("seat").disabled] = [rules, game.seat, game.opponent === FRIEND];
  for (const id of ["setup", "brush", "undo", "typed"]) $(id).hidden = game.replay;
  [$("replay").hidden, $("turning").hidden] = [!game.replay, !drawing.isCage];
  $("replay-title").textContent = game.title ?? "";
  Object.assign($("slider"), { max: game.all.length, value: moves.length });
  $("undo").ariaDisabled = undone(game) === null;
  $("moves").textContent = moves.join(" ") || "None yet.";
  const { name, vertices, edges, epsilon, anneal_ns } = built.board;
  $("about").textContent = `${name}: ${vertices} vertices, ${edges.length} edges, draw boundary ` +
    `${epsilon}, anneal ${anneal_ns} ns. ${game.notes ?? ""}`;
}

export async function showGame() {
  if (!address().seed) history.replaceState(null, "", link({ ...address(), seed: newSeed() }));
  const hash = location.hash;
  [view, $("to-play").href, $("advice").textContent] = [null, hash, ""];
  $("play").ariaBusy = true;
  named ??= (await ask("boards")).map((board) => board.name);
  if (!$("board").length) fill($("board"), named, named[0]); // so that a bad link is no dead end
  const game = gameInAddress();
  await setUp(game, hash);
  const position = await ask("position", game.request);
  if (!isCurrent(hash)) return;
  game.seat = game.seat === "blue" ? "blue" : "red";
  if (![...built.opponents, FRIEND].includes(game.opponent)) game.opponent = built.opponents[0];
  const last = game.request.moves.at(-1);
  if (last) drawing.face(last);
  drawing.show(position, last);
  showControls(game);
  [$("ending").hidden, $("analysis").hidden] = [true, true];
  const waits = !game.replay && game.opponent !== FRIEND && position.to_move !== game.seat;
  view = { game, position, hash, waits };
  if (!position.to_move) await showEnding(view);
  else if (waits) return answer(view);
  else await showTurn(view);
  if (isCurrent(hash)) $("play").ariaBusy = false;
}

async function answer({ game, hash }) {
  $("status").textContent = `${game.opponent} is thinking… (its first move on a board can take a minute)`;
  const turn = { ...game.request, opponent: game.opponent, seed: Number(game.seed) };
  const { move } = await ask("move", turn);
  if (isCurrent(hash)) await go({ moves: [...game.all, move].join(" ") });
}

async function showTurn({ game, position, hash }) {
  const [mover, last] = [position.to_move, game.request.moves.at(-1)];
  const alone = game.opponent !== FRIEND && !game.replay;
  const claim = position.legal[0][0] === "V" ? " A move may claim a vertex." : "";
  const played = last ? `${alone ? game.opponent : mover === "red" ? "Blue" : "Red"} played ${last}. ` : "";
  const shape = mover === "red" ? "red ■" : "blue ◆";
  $("status").textContent = `${played}${alone ? "Your move, as" : "To move:"} ${shape}.${claim}`;
  if (!$("analyze").checked) return;
  $("analysis").hidden = false;
  $("analysis").replaceChildren(html("p", {}, "Analyzing…"));
  const advice = await ask("analysis", game.request);
  if (isCurrent(hash)) $("analysis").replaceChildren(...analysisPanel(advice, built.board, mover, play));
}

async function showEnding({ game, position, hash }) {
  $("status").textContent = "Annealing…";
  const ending = await ask("verdict", game.request);
  if (!isCurrent(hash)) return;
  const alone = game.opponent !== FRIEND && !game.replay && ending.winner !== "draw";
  const yours = alone ? (ending.winner === game.seat ? " You win." : " You lose.") : "";
  $("status").textContent = `${RESULTS[ending.winner]}.${yours}`;
  $("ending").replaceChildren(...endingPanel(ending, position));
  [$("ending").hidden, $("how").open] = [false, false];
}

function play(move) {
  if (!view || view.waits) return;
  const { game } = view;
  const moves = [...game.request.moves, move].join(" ");
  go(game.replay ? { moves, at: undefined, opponent: FRIEND, title: undefined } : { moves });
}

// The moves before the player's own last one, or null if there is none.
function undone({ all, opponent, seat }) {
  const own = (turn) => opponent === FRIEND || turn % 2 === (seat === "red" ? 0 : 1);
  const last = all.findLastIndex((_, turn) => own(turn));
  return last < 0 ? null : all.slice(0, last).join(" ");
}

function undo() {
  const moves = view && !view.game.replay ? undone(view.game) : null;
  if (moves !== null) go({ moves });
}

const hint = guarded(async () => {
  if (!view?.position.to_move || view.waits) return;
  const { game, position, hash } = view;
  $("advice").textContent = "Looking for a good move…";
  const advice = await ask("analysis", game.request);
  if (!isCurrent(hash)) return;
  const [move] = advice.best;
  const words = move[0] === "V"
    ? `claim vertex ${move.slice(1)}`
    : `color edge ${move.slice(1, -1)} ${COLORS[move.at(-1)]}`;
  $("advice").textContent = `Hint: ${move}, ${words} (${valueInWords(advice, move)}; ${advice.source}).`;
  drawing.face(move);
  drawing.show(position, game.request.moves.at(-1), [move]);
});

function start(event) {
  event.preventDefault();
  const own = $("board").value === OWN ? address() : { board: $("board").value };
  const { board, places, notes } = own;
  const [opponent, seat, rules] = ["opponent", "seat", "rules"].map((id) => $(id).value);
  // An opponent that was never chosen gives way to the next board's own default.
  const chosen = event.target === $("opponent") || address().opponent ? opponent : undefined;
  location.hash = link({ board, rules, opponent: chosen, seat, places, notes, seed: newSeed() });
}

const step = (at) => view && go({ at: Math.max(0, Math.min(view.game.all.length, at)) });

$("setup").addEventListener("submit", start);
$("setup").addEventListener("change", start);
$("undo").addEventListener("click", undo);
$("hint").addEventListener("click", hint);
$("analyze").addEventListener("change", guarded(showGame));
$("back").addEventListener("click", () => step(Number(address().at) - 1));
$("forward").addEventListener("click", () => step(Number(address().at) + 1));
$("slider").addEventListener("input", () => go({ at: $("slider").value }));
$("take-over").addEventListener("click", () => view && go({
  moves: view.game.request.moves.join(" "), seat: view.position.to_move ?? "red", at: undefined, title: undefined,
}));
$("copy").addEventListener("click", async () => {
  const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  $("advice").textContent = `${copied ? "Copied. " : ""}This link restores the position: ${location.href}`;
});
$("typed").addEventListener("submit", guarded(() => {
  const move = $("typed-move").value.replace(/\s/g, "").toUpperCase();
  if (!view?.position.to_move || view.waits) return;
  if (!view.position.legal.includes(move)) {
    throw new Error(`"${move}" is not a legal move. One that is: ${view.position.legal[0]}`);
  }
  $("typed-move").value = "";
  play(move);
}));
addEventListener("keydown", (event) => {
  const typing = event.target.matches("select, textarea, input:not([type])");
  if ($("play").hidden || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  ({ u: undo, h: hint })[event.key.toLowerCase()]?.();
});
setInterval(() => drawing.isCage && $("spin").checked && drawing.turn(0.012, 0), 40);
