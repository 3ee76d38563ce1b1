// Shows the page that the address names.

import { $, address, guarded } from "./dom.js";
import "./editor.js";
import { showGame } from "./game.js";
import { showRuns } from "./runs.js";

const PAGES = { play: showGame, draw: () => {}, runs: showRuns };

const route = guarded(async () => {
  const page = Object.hasOwn(PAGES, address().page) ? address().page : "play";
  for (const name of Object.keys(PAGES)) {
    $(name).hidden = name !== page;
    $(`to-${name}`).ariaCurrent = name === page ? "page" : null;
  }
  await PAGES[page]();
});

addEventListener("hashchange", route);
route();
