// Playing and replaying. The address holds the game, and each change of it is drawn afresh.

import { $, address, amend, boardField, fill, guarded, html, link, vertexName } from "./dom.js";
import { COLORS, Drawing } from "./drawing.js";
import { FRIEND, gameInAddress, likeliest, mustClaim, redone, refusal, typedMove, undone } from "./moves.js";
import { analysisPanel, endingPanel, headline, progressNote, valueInWords } from "./panels.js";
import { recordedEnding, showAstray, showReplay } from "./replay.js";
import { ask, supersede } from "./server.js";

const OWN = "your board";
const SLOW = 700; // milliseconds, after which a wait is shown
const drawing = new Drawing($("drawing"), (part, color) => {
  const brush = color ?? document.querySelector("[name=brush]:checked").value;
  attempt(part[0] === "E" ? part + brush : part);
});
let named = null; // the names of the boards
let built = {}; // the setup that is drawn, and the fields that it is for
let view = null; // the game and the position that are shown
let since = null; // when the page began to wait for the server

const newSeed = () => Math.floor(Math.random() * 1e9);
const isAlone = (game) => game.opponent !== FRIEND && !game.replay;

function go(changes) {
  amend(changes);
  supersede();
  return guarded(showGame)();
}

// Whether the player can move now. If not, the page says why.
function isReady() {
  if (!view?.position.to_move) return false;
  const waits = view.waits || view.hash !== location.hash;
  if (waits) say(`That was not played: wait for ${view.waits ? view.game.opponent : "the server"}.`);
  return !waits;
}

function say(text) {
  $("advice").textContent = text;
  $("advice").scrollIntoView({ block: "nearest" });
}

// Whether the move was played. If not, the page says why.
function attempt(move) {
  if (view && !view.position.to_move) say("The game is over.");
  if (!isReady()) return false;
  const isLegal = view.position.legal.includes(move);
  if (isLegal) play(move);
  else say(refusal(move, view.position, built.board));
  return isLegal;
}

async function setUp({ request: { board, rules }, places }) {
  const key = JSON.stringify([board, rules, places]);
  if (built.key === key) return;
  const setup = await ask("setup", { board, rules });
  const drawn = (places ?? "").split(";").map((pair) => pair.split(",").map(Number));
  const fits = drawn.length === setup.places.length && drawn.every((p) => p.length === 2 && p.every(isFinite));
  drawing.build(setup.board, fits ? drawn : setup.places);
  drawing.face(`V${setup.board.red}`);
  [built, view] = [{ key, ...setup }, null];
}

function showControls(game) {
  const { board, rules, moves } = game.request;
  const isNamed = typeof board === "string";
  fill($("board"), isNamed ? named : [...named, OWN], isNamed ? built.board.name : OWN);
  fill($("opponent"), [...built.by_strength, FRIEND], game.opponent);
  [$("rules").value, $("seat").value, $("seat").disabled] = [rules, game.seat, game.opponent === FRIEND];
  $("controls").hidden = false;
  for (const id of ["setup", "brush", "undo", "redo", "typed"]) $(id).hidden = game.replay;
  [$("replay").hidden, $("turning").hidden] = [!game.replay, !drawing.isCage];
  showReplay(game);
  Object.assign($("slider"), { max: game.all.length, value: moves.length });
  [$("undo").ariaDisabled, $("redo").ariaDisabled] = [!undone(game), !redone(game)];
  $("moves").textContent = moves.join(" ") || "None yet.";
  const { name, vertices, edges, epsilon, anneal_ns } = built.board;
  $("about").textContent = `${name}: ${vertices} vertices, ${edges.length} edges, draw boundary ` +
    `${epsilon}, anneal ${anneal_ns} ns. ${game.notes ?? ""}`;
}

export async function showGame() {
  if (!address().seed && !address().run) amend({ seed: newSeed() });
  [$("play").ariaBusy, $("advice").textContent, since] = [true, "", Date.now()];
  try {
    await showPosition();
  } catch (error) {
    if (error.constructor !== Error) throw error;
    [view, built, since, $("status").textContent] = [null, {}, null, ""];
    for (const id of ["setup", "replay", "controls"]) $(id).hidden = id !== "setup";
    $("drawing").replaceChildren();
    await offerNewGame();
    if (!error.field) throw error;
    throw new Error(`this link is damaged or cut short, in its ${error.field}. Copy it again, or start a new game.`);
  }
}

// So that a bad link is no dead end.
async function offerNewGame() {
  const board = named.includes(address().board) ? address().board : "barbell";
  const setup = await ask("setup", { board });
  fill($("board"), named, board);
  fill($("opponent"), [...setup.by_strength, FRIEND], likeliest(address().opponent, setup));
  [$("rules").value, $("seat").value, $("seat").disabled] = ["fixed", "red", false];
}

async function showPosition() {
  named ??= (await ask("boards")).map((board) => board.name);
  const game = await gameInAddress();
  await setUp(game);
  const position = await ask("position", game.request);
  game.seat = game.seat === "blue" ? "blue" : "red";
  const wanted = game.opponent;
  game.opponent = likeliest(wanted, built);
  if (wanted && wanted !== game.opponent) {
    amend({ opponent: game.opponent });
    say(`${wanted} does not play on this board, so your opponent is ${game.opponent}.`);
  } else if (game.notice) {
    amend({ notice: undefined });
    say(game.notice);
  }
  if (!game.replay) $("to-play").href = sessionStorage.game = location.hash;
  const last = game.request.moves.at(-1);
  if (last) drawing.face(last);
  drawing.show(position, last);
  showControls(game);
  $("astray").hidden ||= !game.record || game.record !== view?.game.record;
  [$("ending").hidden, $("analysis").hidden] = [true, true];
  const waits = isAlone(game) && position.to_move !== game.seat;
  view = { game, position, hash: location.hash, waits };
  if (!position.to_move) await showEnding(view);
  else if (waits) return answer(view);
  else await showTurn(view);
  if (game.record) await showBlame(view);
  [$("play").ariaBusy, since] = [false, null];
}

async function answer({ game, position }) {
  $("status").textContent = `${game.opponent} is thinking…`;
  const { move } = await ask("move", { ...game.request, opponent: game.opponent, seed: Number(game.seed) });
  const dropped = $("advice").textContent.replace(/: wait for.*/, ", since it came while your opponent was thinking.");
  await go({ moves: [...game.all, move].join(" "), redo: undefined });
  const forced = mustClaim(position) ? `${game.opponent} had to claim a vertex before it could color the last edge.` : "";
  $("advice").textContent ||= `${forced} ${dropped}`.trim();
}

async function showTurn({ game, position }) {
  const [mover, last] = [position.to_move, game.request.moves.at(-1)];
  const claim = mustClaim(position)
    ? " This move must claim a vertex, since no one may color the last edge without one."
    : position.legal[0][0] === "V" ? " A move may claim a vertex." : "";
  const played = last ? `${isAlone(game) ? game.opponent : mover === "red" ? "Blue" : "Red"} played ${last}. ` : "";
  const shape = mover === "red" ? "red ■" : "blue ◆";
  $("status").textContent = `${played}${isAlone(game) ? "Your move, as" : "To move:"} ${shape}.${claim}`;
  if (!$("analyze").checked) return;
  $("analysis").hidden = false;
  $("analysis").replaceChildren(html("p", {}, "Analyzing…"));
  const advice = await ask("analysis", game.request);
  $("analysis").replaceChildren(...analysisPanel(advice, built.board, mover, attempt));
}

async function showEnding({ game, position }) {
  $("status").textContent = "Annealing…";
  showVerdict(await (game.record ? recordedEnding() : ask("verdict", game.request)), game, position);
  $("how").open = false;
}

// The page is free while a verdict is refined. Once it shows something else, it stops asking.
function showVerdict(ending, game, position, before) {
  const [asked, winner] = [view, !ending.refining && ending.winner];
  const decided = isAlone(game) && ["red", "blue"].includes(winner);
  const shown = JSON.stringify([ending.verdicts, winner]);
  if (shown !== before) {
    $("status").textContent = headline(ending) + (decided ? (winner === game.seat ? " You win." : " You lose.") : "");
    $("ending").replaceChildren(...endingPanel(ending, position, built.board, Boolean(game.request.run)));
    $("ending").hidden = false;
  }
  if (!ending.refining) return;
  $("refining").replaceChildren(...progressNote(ending.refining));
  const isShown = () => view === asked && location.hash === asked.hash;
  setTimeout(guarded(async () => isShown() && showVerdict(await ask("verdict", game.request), game, position, shown)), 1000);
}

async function showBlame({ game, position }) {
  if (!game.record.approx_winner && position.to_move) return;
  const [ending, { moves }] = [await recordedEnding(), game.request];
  showAstray(ending, step);
  if (ending.astray?.turn === moves.length) drawing.show(position, moves.at(-1), [ending.astray.move]);
}

// A replay goes on as a game of its own, so that Back returns to the replay.
function branch(moves, players) {
  const [{ board, rules, run }, { record }] = [view.game.request, view.game];
  const source = typeof board === "string" ? board : boardField(board);
  const judging = record?.no_new_games
    ? { notice: `The run's referee cannot go on, since ${record.no_new_games}. The app's own decides this game.` }
    : { referee: run, notes: record && `The referee is that of ${record.run}: ${record.referee}.` };
  location.hash = link({ board: source, rules, moves: moves.join(" "), ...players, ...judging, seed: newSeed() });
}

function play(move) {
  const moves = [...view.game.request.moves, move];
  if (view.game.replay) branch(moves, { opponent: FRIEND });
  else go({ moves: moves.join(" "), redo: undefined });
}

const travel = (way) => () => view && way(view.game) && go(way(view.game));
const [undo, redo] = [travel(undone), travel(redone)];
const step = (at) => view && go({ at: Math.max(0, Math.min(view.game.all.length, at)) });

const hint = guarded(async () => {
  if (!isReady()) return;
  const { game, position } = view;
  $("advice").textContent = "Looking for a good move…";
  const advice = await ask("analysis", game.request);
  const [move] = advice.best;
  const words = move[0] === "V"
    ? `claim vertex ${vertexName(built.board, move.slice(1))}`
    : `color edge ${move.slice(1, -1)} ${COLORS[move.at(-1)]}`;
  say(`Hint: ${move}, ${words} (${valueInWords(advice, move)}; ${advice.source}).`);
  if (move[0] === "E") document.querySelector(`[name=brush][value=${move.at(-1)}]`).checked = true;
  drawing.face(move);
  drawing.show(position, game.request.moves.at(-1), [move]);
});

function start(event) {
  event.preventDefault();
  const underWay = view?.position.to_move && undone(view.game);
  if (underWay && !confirm("This starts a new game. Leave the one under way?")) return showControls(view.game);
  const { board, places, notes, referee } = $("board").value === OWN ? address() : { board: $("board").value };
  const [opponent, seat, rules] = ["opponent", "seat", "rules"].map((id) => $(id).value);
  // An opponent that was never chosen gives way to the next board's own default.
  const chosen = event.target === $("opponent") || address().opponent ? opponent : undefined;
  location.hash = link({ board, rules, opponent: chosen, seat, places, notes, referee, seed: newSeed() });
}

$("to-play").href = sessionStorage.game ?? "#";
$("setup").addEventListener("submit", start);
$("setup").addEventListener("change", start);
$("zoom-in").addEventListener("click", () => drawing.zoomBy(1.5));
$("zoom-out").addEventListener("click", () => drawing.zoomBy(1 / 1.5));
$("undo").addEventListener("click", undo);
$("redo").addEventListener("click", redo);
$("hint").addEventListener("click", hint);
$("analyze").addEventListener("change", () => go({}));
$("back").addEventListener("click", () => step(Number(address().at ?? 0) - 1));
$("forward").addEventListener("click", () => step(Number(address().at ?? 0) + 1));
$("slider").addEventListener("input", () => go({ at: $("slider").value }));
$("take-over").addEventListener("click", () =>
  view && branch(view.game.request.moves, { seat: view.position.to_move ?? "red" }));
$("copy").addEventListener("click", async () => {
  const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  say(`${copied ? "Copied. " : ""}This link restores the position: ${location.href}`);
});
$("typed").addEventListener("submit", guarded(() => {
  if (attempt(typedMove($("typed-move").value))) $("typed-move").value = "";
}));
addEventListener("keydown", (event) => {
  const typing = event.target.matches("select, textarea, input:not([type])");
  if ($("play").hidden || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  ({ u: undo, r: redo, h: hint })[event.key.toLowerCase()]?.();
});
setInterval(() => drawing.isCage && $("spin").checked && drawing.turn(0.012, 0), 40);
setInterval(() => {
  const waited = since && Date.now() - since;
  [$("waiting").hidden, $("waited").textContent] = [!(waited > SLOW), Math.round(waited / 1000)];
}, 250);
