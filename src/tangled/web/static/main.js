// Shows the page that the address names.

import { $, address, guarded } from "./dom.js";
import { showEditor } from "./editor.js";
import { showGame } from "./game.js";
import { showGames } from "./game_list.js";
import { forgetGames } from "./replay.js";
import { showRuns } from "./run_list.js";
import { showPair, showRun } from "./run_page.js";
import { supersede } from "./server.js";

const PAGES = { play: showGame, draw: showEditor, runs: showRuns, run: showRun, pair: showPair, games: showGames };

const route = guarded(async () => {
  const page = Object.hasOwn(PAGES, address().page) ? address().page : "play";
  const tab = page === "draw" || (page === "play" && !address().run) ? page : "runs";
  supersede();
  forgetGames();
  for (const name of Object.keys(PAGES)) $(name).hidden = name !== page;
  for (const name of ["play", "draw", "runs"]) $(`to-${name}`).ariaCurrent = name === tab ? "page" : null;
  await PAGES[page]();
});

addEventListener("hashchange", route);
// A link to the page that is shown changes no address, and yet asks for it afresh.
$("to-runs").addEventListener("click", () => $("to-runs").hash === location.hash && route());
if (!location.hash && sessionStorage.game) history.replaceState(null, "", sessionStorage.game);
route();
