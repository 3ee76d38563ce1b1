// The game that the address holds, and moves as people type them.

import { address } from "./dom.js";
import { recordedGame } from "./replay.js";

export const FRIEND = "friend";
const WORDS = { GRAY: "Z", GREY: "Z", GREEN: "G", PURPLE: "P" };

// Such as E8G for "8g" or "8 green".
export const typedMove = (text) => text.toUpperCase()
  .replace(/GRAY|GREY|GREEN|PURPLE/, (word) => WORDS[word]).replace(/[\s,]/g, "").replace(/^(?=\d)/, "E");

export const mustClaim = ({ legal }) => legal.length > 0 && legal.every((move) => move[0] === "V");

// Why `move` is not among the position's legal ones.
export function refusal(move, position, board) {
  const [, kind, number, color] = move.match(/^([EV])(\d+)(.*)$/) ?? [];
  if (!kind || (kind === "V" && color)) return `"${move}" is no move. Type an edge and a color, such as 8g.`;
  if (kind === "V") {
    if (number >= board.vertices) return `There is no vertex ${number}: they go from 0 to ${board.vertices - 1}.`;
    return position.legal[0][0] === "V" ? "That vertex is taken." : "You own a vertex already: color an edge.";
  }
  if (number >= board.edges.length) return `There is no edge ${number}: they go from 0 to ${board.edges.length - 1}.`;
  if (Number(position.state[number])) return `Edge ${number} has a color already.`;
  if (mustClaim(position)) return "Choose a free vertex: you have to claim one now.";
  return `Give edge ${number} a color: Z for gray, G for green or P for purple.`;
}

// The opponent on this board that is most like `wanted`, which may be another board's.
export function likeliest(wanted, { opponents, by_strength }) {
  if ([...opponents, FRIEND].includes(wanted)) return wanted;
  const kind = (name) => name.split(",")[0];
  const alike = wanted && opponents.find((name) => kind(name) === kind(wanted));
  return alike || (/^(AZ|Perfect)\[/.test(wanted) ? by_strength.at(-1) : opponents[0]);
}

const listed = (moves = "") => moves.split(/[\s,]+/).filter(Boolean).map(typedMove);

export async function gameInAddress() {
  const record = address().run && await recordedGame();
  const { board = "barbell", rules = "fixed", moves, redo, at = record ? 0 : undefined, referee, ...rest } = address();
  const all = record ? record.moves : listed(moves);
  let source = record ? record.board : board;
  try {
    if (!record && board.startsWith("{")) source = JSON.parse(board);
  } catch {
    throw Object.assign(new Error(), { field: "board" });
  }
  const request = { board: source, rules: record ? record.rules : rules, moves: at === undefined ? all : all.slice(0, Number(at)) };
  request.run = record ? rest.run : referee;
  return { ...rest, record, all, redo: listed(redo), replay: at !== undefined, request };
}

const isOwn = ({ opponent, seat }, turn) => opponent === FRIEND || turn % 2 === (seat === "red" ? 0 : 1);

// The fields of the address with `count` moves played, and the rest kept for Redo.
function splitAt({ all, redo }, count) {
  const line = [...all, ...redo];
  return { moves: line.slice(0, count).join(" "), redo: line.slice(count).join(" ") };
}

// Before the player's own last move, or null if there is none.
export function undone(game) {
  const last = game.all.findLastIndex((_, turn) => isOwn(game, turn));
  return last < 0 || game.replay ? null : splitAt(game, last);
}

// After the player's own next move and its answer, or null.
export function redone(game) {
  const next = game.all.length + 1;
  return game.redo.length ? splitAt(game, isOwn(game, next) ? next : next + 1) : null;
}
