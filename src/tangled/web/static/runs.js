// The runs that the server was started beside: their reports, and their games to replay.

import { $, ask, boardField, guarded, html, link } from "./dom.js";
import { RESULTS } from "./panels.js";

export async function showRuns() {
  const runs = await ask("runs");
  const none = html("p", {}, "There are no runs here yet. Make one with ",
    html("code", {}, "tangled experiment prism --out runs/prism"), ", or start the server with ",
    html("code", {}, "--runs DIR"), ".");
  $("run-list").replaceChildren(...(runs.length ? runs.map(entry) : [none]));
}

function entry(run) {
  const actions = html("div", { class: "row" });
  const choose = guarded(async ({ target }) => {
    const form = replayForm(run, await ask(`runs/${run.id}/pairings`));
    target.replaceWith(form);
    form.elements[0].focus();
  });
  if (run.report) actions.append(html("a", { href: `api/runs/${run.id}/report` }, "Open the report"));
  if (run.games) actions.append(html("button", { click: choose }, "Choose a game"));
  return html("section", {}, html("h3", {}, run.name), actions);
}

function replayForm(run, pairings) {
  const number = html("input", { type: "number", min: 1, value: 1, required: "" });
  const limit = () => (number.max = pairings[select.selectedIndex].games);
  const select = html("select", { change: limit },
    pairings.map(({ red, blue, games }) => html("option", {}, `${red} v ${blue} (${games} games)`)));
  limit();
  const submit = guarded(async () => {
    const { red, blue } = pairings[select.selectedIndex];
    const query = new URLSearchParams({ red, blue, number: number.value - 1 });
    const game = await ask(`runs/${run.id}/game?${query}`);
    const title = `Red: ${red}. Blue: ${blue}. Recorded result: ` +
      `${RESULTS[game.winner]?.toLowerCase()}, judged by ${game.referee}.`;
    const moves = game.moves.join(" ");
    location.hash = link({ board: boardField(game.board), rules: game.rules, moves, at: 0, title });
  });
  return html("form", { class: "row", submit },
    html("label", {}, "Red v blue", select), html("label", {}, "Game", number), html("button", {}, "Replay"));
}
