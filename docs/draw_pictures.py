"""Draw the manual's pictures again, from data that the repository keeps.

python docs/draw_pictures.py takes about a minute. The game's picture needs Chromium.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import tangled
from tangled.views.figures import new_figure, shared_legend
from tangled.views.palette import SERIES, reward_look

ROOT = Path(__file__).parents[1]
PICTURES = ROOT / "docs" / "pictures"
GAME = "#board=barbell&opponent=friend&moves=E0P+E1G+E2G+E3P+E4G+E5P+E6G"


def designers():
    curves = json.loads((ROOT / "benchmarks" / "figures" / "chromophores.json").read_bytes())
    figure, (panel,) = new_figure(4.2, width=7.5)
    for (name, own), color in zip(curves.items(), SERIES, strict=False):
        means = np.mean(own, axis=0)
        panel.plot(10 * np.arange(1, len(means) + 1), means, color=color, label=name)
    panel.set(xlabel="true calls", ylabel="mean value of the ten best molecules", ylim=(0, None))
    shared_legend(figure, [panel], 2, "each line is the mean over five colors")
    figure.savefig(PICTURES / "chromophores.png")


def learning_gap():
    sys.path.append(str(ROOT / "benchmarks"))
    points = [*import_module("learning_gap").gaps()]
    figure, panels = new_figure(5.6, columns=2, rows=2)
    searches = {"0": "no reward calls in play", "10": "search with 10 rollouts"}
    rivals = {"learned": 0.95, "sa": 1.05}  # each a little aside, so that no bar hides another
    for panel, (rollouts, board) in zip(
        panels, product(searches, ("challenge", "cubic14")), strict=True
    ):
        for rival, aside in rivals.items():
            key = {"board": board, "rollouts": rollouts, "rival": rival}
            own = [point for point in points if key.items() <= point.items()]
            games = np.array([int(point["games_learned"]) for point in own])
            elo, *ends = (np.array([p["gap"][x] for p in own]) for x in ("elo", "low", "high"))
            style = reward_look(rival, rivals) | {"capsize": 3, "label": f"against {rival}"}
            panel.errorbar(aside * games, elo, abs(ends - elo), **style)
        panel.axhline(0, color="black", linewidth=0.8)
        panel.set(title=f"{board}: {searches[rollouts]}", xscale="log", ylim=(-110, 290))
        times = [f"{n:,}\n{point['minutes']:.1f} min" for n, point in zip(games, own, strict=True)]
        panel.set_xticks(games, times)
        panel.set_xticks([], minor=True)
    for panel in panels[2:]:
        panel.set_xlabel("self-play games, and their time on the exact reward")
    figure.supylabel("Elo that the exact reward gains", fontsize=10)
    shared_legend(figure, panels, 2, "bars: 95% intervals, over the games and three seeds")
    figure.savefig(PICTURES / "learning-gap.png")


def game():
    command = [sys.executable, "-m", "tangled", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+/", server.stdout.readline())[0]
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1150, "height": 800})
                page.goto(address + GAME)
                page.wait_for_selector(".gauge")
                page.evaluate("controls.replaceChildren(ending)")
                page.evaluate("ending.querySelectorAll('.note, .scroll').forEach(x => x.remove())")
                page.locator("#play .columns").screenshot(path=PICTURES / "game.png")
        finally:
            server.kill()


def main():
    designers()
    learning_gap()
    tangled.spectrum("barbell", "3223232").draw(PICTURES / "spectrum.png")
    with tempfile.TemporaryDirectory() as folder:
        tangled.rivals(Path(folder, "rivals"))
        shutil.copy(Path(folder, "rivals", "growth.png"), PICTURES / "rivals-growth.png")
        times, problem = [0.2, 0.5, 1, 2, 5, 10], ROOT / "examples" / "problem.csv"
        tangled.anneal(problem, anneal_ns=times, out=Path(folder, "anneal"))
        shutil.copy(Path(folder, "anneal", "anneal.png"), PICTURES)
    game()


if __name__ == "__main__":
    main()
