// What a run's game adds to the board: its title, its neighbors, and where it went astray.

import { $, address, html, link, query } from "./dom.js";
import { gameFilter, gameKey, replayLink } from "./game_list.js";
import { RESULTS } from "./panels.js";
import { cautioned } from "./run_list.js";
import { runRoute } from "./run_page.js";
import { ask } from "./server.js";

const VALUES = ["a loss", "a draw", "a win"];
let kept = {}; // the last answer of each route, since every step of a replay needs it

export const forgetGames = () => (kept = {});

async function ofGame(route, more = {}) {
  const { run, red, blue, number } = address();
  const request = runRoute(run, `/${route}?${query({ red, blue, number, ...more })}`);
  if (kept[route]?.request !== request) kept[route] = { request, answer: await ask(request) };
  return kept[route].answer;
}

export const recordedGame = () => ofGame("game", gameFilter());
export const recordedEnding = () => ofGame("verdict");

export function showReplay({ record, title }) {
  $("replay-links").hidden = !record;
  $("replay-title").textContent = title ?? "";
  if (!record) return;
  const [{ run, start }, said] = [address(), record.approx_winner];
  const result = (winner) => RESULTS[winner].toLowerCase();
  $("replay-title").append(
    html("b", {}, html("a", { href: link({ page: "run", run }) }, record.run), `, game ${record.game}. `),
    `Red: ${record.red}. Blue: ${record.blue}. Recorded result: ${result(record.winner)}, judged by ${record.referee}. `,
    said && said !== record.winner ? html("span", { class: "fault" }, `The approximation misjudges it: ${result(said)}.`) : "",
    ...cautioned(record.cautions));
  $("all-games").href = link({ page: "games", run, ...gameFilter(), start, seen: gameKey(record) });
  for (const side of ["previous", "next"]) {
    // In place of this one, so that Back still leads to the table.
    Object.assign($(`${side}-game`), { disabled: !record[side], onclick: () => location.replace(replayLink(record[side])) });
  }
}

export function showAstray({ solved, astray, verdicts }, goTo) {
  $("astray").hidden = !solved && verdicts.length < 2;
  if (!astray) {
    $("astray").textContent = solved
      ? "The approximation led no agent astray in this game: no move that it holds best gave up true value."
      : "The board is not solved under these two rewards, so no move can be blamed.";
    return;
  }
  const { turn, move, seat, agent, believed, before, after, better } = astray;
  $("astray").replaceChildren(
    html("b", {}, `The approximation led ${agent} astray at move ${turn + 1}. `),
    `It holds ${move} to be a best move, and ${VALUES[believed + 1]} for ${seat}. Under the referee, that move turns `,
    `${VALUES[before + 1]} into ${VALUES[after + 1]}. Better: ${better.slice(0, 6).join(", ")}. `,
    html("button", { click: () => goTo(turn) }, "Show that position"));
}
