"""Whole games in Chromium, against a `tangled serve` that these tests start on a free port.

With TANGLED_SCREENSHOTS set to a folder, they leave pictures there.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import tangled

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
expect.set_options(timeout=120_000)
HOSTILE = "<img src=x onerror=alert(1)>"
SCREENS = {
    "desktop": {"viewport": {"width": 1150, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True},
}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    runs = tmp_path_factory.mktemp("runs")
    tangled.tournament("diamond", {HOSTILE: "Random", "b": "Random"}, games=4, out=runs / "cup")
    (runs / "cup" / "report.html").write_text("<h1>A report</h1><script>alert(1)</script>")
    command = [sys.executable, "-m", "tangled", "serve", "--port", "0", "--runs", runs]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def page(browser, address, request):
    screen = getattr(request, "param", "desktop")
    page, faults = browser.new_page(base_url=address, **SCREENS[screen]), []
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
    page.screen = screen
    yield page
    page.close()
    assert faults == []


def settle(page):
    page.wait_for_timeout(50)
    expect(page.locator("#play")).to_have_attribute("aria-busy", "false")
    return page.locator("#moves").inner_text().replace("None yet.", "").split()


def look(page, name):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    if folder := os.environ.get("TANGLED_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}-{page.screen}.png", full_page=True)


@pytest.mark.parametrize("page", SCREENS, indirect=True)
def test_a_game_against_an_agent_with_hints_undo_and_a_link(page):
    page.goto("/")
    settle(page)
    page.select_option("#board", "prism")
    expect(page.locator("#about")).to_contain_text("prism")
    page.select_option("#seat", "blue")
    expect(page.locator("#status")).to_contain_text("Your move, as blue")
    opening = settle(page)
    page.check("#analyze")
    expect(page.locator("#analysis button")).to_have_count(24)
    page.locator("#drawing .free .tag").first.click()
    assert len(settle(page)) == 3
    look(page, "analysis")
    page.click("#undo")
    assert settle(page) == opening
    for _ in range(4):
        page.click("#hint")
        expect(page.locator("#advice")).to_contain_text("Hint: ")
        move = page.locator("#advice").inner_text().split()[1].rstrip(",")
        page.check(f"[name=brush][value={move[-1]}]")
        page.locator(".hinted .tag").click()
        moves = settle(page)
        assert moves[-2] == move
    result = page.locator("#status").inner_text()
    assert "You lose" not in result  # the hints are perfect play
    page.reload()
    assert (settle(page), page.locator("#status").inner_text()) == (moves, result)


@pytest.mark.parametrize("page", SCREENS, indirect=True)
def test_friends_play_by_keyboard_and_the_end_explains_itself(page):
    page.goto("/#board=barbell&opponent=friend&rules=claim")
    settle(page)
    for vertex in (0, 4):
        page.locator(f"#V{vertex}").press("Enter")
        settle(page)
    page.locator("#E0").focus()
    for letter in "pggpgpg":
        page.keyboard.press(letter)
        settle(page)
        page.keyboard.press("Tab")
    expect(page.locator("#status")).to_have_text("Red wins.")
    expect(page.locator("#E3")).to_have_accessible_name("Edge 3, 2 to 5, purple")
    expect(page.locator("#ending")).to_contain_text(
        re.compile(r"Quantum\+0\.500.*Red wins.*Classical")
    )
    look(page, "ending")
    page.keyboard.press("u")
    assert len(settle(page)) == 8


@pytest.mark.parametrize("page", SCREENS, indirect=True)
def test_the_buckyball_turns(page):
    moves = "+".join(f"E{edge}{'ZGP'[edge % 3]}" for edge in range(1, 90, 2))
    page.goto(f"/#board=c60&opponent=friend&moves={moves}")
    settle(page)
    look(page, "c60")
    before, box = (
        page.locator("#V7").get_attribute("transform"),
        page.locator("#drawing").bounding_box(),
    )
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 90, box["y"] + 120, steps=3)
    page.mouse.up()
    assert page.locator("#V7").get_attribute("transform") != before
    assert len(settle(page)) == 45
    page.locator("#drawing .free:not(.behind) .tag").last.click()
    assert len(settle(page)) == 46


@pytest.mark.parametrize("page", SCREENS, indirect=True)
def test_a_board_is_drawn_or_uploaded(page, tmp_path):
    page.goto("/#page=draw")
    corners = [{"x": x, "y": y} for x, y in [(50, 180), (150, 40), (250, 180), (300, 60)]]
    for corner in [0, 1, 2, 3, 0, 1, 1, 2, 2, 0, 2, 3]:
        page.locator("#canvas").click(position=corners[corner])
    look(page, "editor")
    page.get_by_text("Play on this board").click()
    settle(page)
    expect(page.locator("#about")).to_contain_text("4 vertices, 4 edges")
    page.click("#to-draw")
    for contents, shown in (
        ("0 1\n1 1", "#error"),
        (f'{{"name": "{HOSTILE}", "edges": [[0, 1]]}}', "#about"),
    ):
        (tmp_path / "board.txt").write_text(contents)
        page.set_input_files("#upload", tmp_path / "board.txt")
        page.get_by_text("Play on this board").click()
        expect(page.locator(shown)).to_contain_text("self-loop" if shown == "#error" else HOSTILE)


@pytest.mark.parametrize("page", SCREENS, indirect=True)
def test_a_tournament_game_is_replayed_and_a_report_opened(page):
    page.goto("/#page=runs")
    page.get_by_text("Choose a game").click()
    expect(page.get_by_role("button", name="Replay")).to_be_visible()
    look(page, "runs")
    page.get_by_role("button", name="Replay").click()
    assert settle(page) == []
    for count in range(1, 6):
        page.click("#forward")
        assert len(settle(page)) == count
    result = page.locator("#status").inner_text().lower().rstrip(".")
    expect(page.locator("#replay-title")).to_contain_text(
        f"{HOSTILE}. Blue: b. Recorded result: {result}"
    )
    look(page, "replay")
    page.click("#to-runs")
    page.get_by_text("Open the report").click()
    expect(page.locator("h1")).to_have_text("A report")
    page.goto("/docs")
    look(page, "api")


def test_a_bad_link_says_so_and_is_no_dead_end(page):
    page.goto("/#board=prism&moves=E0G+E0G")
    expect(page.locator("#error")).to_contain_text("not legal")
    page.get_by_text("New game").click()
    assert settle(page) == []
    expect(page.locator("#error")).to_be_hidden()
