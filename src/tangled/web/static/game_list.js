// A run's games, as a table to filter.

import { $, address, amend, fill, guarded, html, link, query } from "./dom.js";
import { runRoute } from "./run_page.js";
import { ask, supersede } from "./server.js";
import { sortedTable } from "./sorted_table.js";

const PAGE = 50;

// The part of the address that says which games are listed.
export function gameFilter() {
  const { as_red, as_blue, winner, misjudged } = address();
  return { as_red, as_blue, winner, misjudged };
}

export const gameKey = ({ red, blue, game }) => JSON.stringify([red, blue, game]);

export function replayLink({ red, blue, game }) {
  const { run, start } = address();
  return link({ run, red, blue, number: game, ...gameFilter(), start, at: 0 });
}

function gameColumns(hasApprox) {
  const replay = (game) => html("a", {
    href: replayLink(game),
    "aria-current": gameKey(game) === address().seen,
    click: () => amend({ seen: gameKey(game) }),
  }, `Game ${game.game}`);
  const approx = ({ winner, approx_winner: said }) =>
    (said === winner ? said : html("span", { class: "fault" }, `${said}: misjudged`));
  return [
    { heading: "game", cell: replay },
    ...["red", "blue", "winner"].map((key) => ({ heading: key, cell: (game) => game[key] })),
    ...(hasApprox ? [{ heading: "by the approximation", cell: approx }] : []),
  ];
}

export async function showGames() {
  const [{ run }, start, filter] = [address(), Number(address().start) || 0, gameFilter()];
  $("game-list").replaceChildren();
  $("games-count").textContent = "Reading the games…";
  Object.assign($("games-run"), { href: link({ page: "run", run }), textContent: "The run" });
  const pairings = await ask(runRoute(run, "/pairings")).finally(() => ($("games-count").textContent = ""));
  const { total, has_approx, games } = await ask(runRoute(run, `/games?${query({ ...filter, start })}`));
  const fields = $("game-filter").elements;
  for (const seat of ["red", "blue"]) {
    fill(fields[`as_${seat}`], [["", "anyone"], ...new Set(pairings.map((each) => each[seat]))], filter[`as_${seat}`] ?? "");
  }
  [fields.winner.value, fields.misjudged.checked] = [filter.winner ?? "", Boolean(filter.misjudged)];
  [fields.misjudged.disabled, $("no-approx").hidden] = [!has_approx && !filter.misjudged, has_approx || !pairings.length];
  const none = pairings.length ? "No game passes this filter." : "This run's games.csv holds no games.";
  $("games-count").textContent = games.length ? `${start + 1} to ${start + games.length} of ${total.toLocaleString("en")}` : none;
  [$("earlier-games").disabled, $("later-games").disabled] = [!start, start + PAGE >= total];
  if (games.length) $("game-list").append(sortedTable(gameColumns(has_approx), games));
  $("game-list").querySelector("[aria-current=true]")?.scrollIntoView({ block: "center" });
  $("games-run").textContent = (await ask(runRoute(run))).name;
}

function go(changes) {
  amend({ seen: undefined, ...changes });
  supersede();
  guarded(showGames)();
}

const turn = (pages) => go({ start: Math.max(0, (Number(address().start) || 0) + pages * PAGE) });
$("earlier-games").addEventListener("click", () => turn(-1));
$("later-games").addEventListener("click", () => turn(1));
$("game-filter").addEventListener("change", () =>
  go({ misjudged: undefined, start: undefined, ...Object.fromEntries(new FormData($("game-filter"))) }));
