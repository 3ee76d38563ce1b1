"""The app in Chromium, against a `tangled serve` that these tests start on a free port.

With TANGLED_FIREFOX set to a recent Firefox, they run in it too. With TANGLED_SCREENSHOTS set to a
folder, they leave pictures there.
"""

import json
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
from tangled import load_board
from tangled.game.notation import random_states

pytestmark = pytest.mark.slow

BROWSERS = {
    "chromium": shutil.which("chromium"),
    "firefox": os.environ.get("TANGLED_FIREFOX"),
}
PATIENCE = 120_000  # milliseconds
expect.set_options(timeout=PATIENCE)
HOSTILE = "<img src=x onerror=alert(1)>"
COVERED_LABELS = """[...document.querySelectorAll(".edge:not(.behind) .tag")].flatMap((tag) =>
  [0, 1, 2, 3, 4, 5].flatMap((turn) => {
    const { x: left, y: top, width } = tag.getBoundingClientRect();
    const at = (start, part) => Math.round(start + width * (0.5 + 0.35 * part));
    const [x, y] = [at(left, Math.cos(turn)), at(top, Math.sin(turn))];
    const under = document.elementsFromPoint(x, y);
    const seen = under.find((node) => node.matches(".tag, path")) === tag;
    return seen && under[0] !== tag ? [[tag.parentNode.id, x, y]] : [];
  }))"""
NO_MOVES = """() => {
  window.real = fetch;
  window.fetch = (url, how) => (url.endsWith("move") ? Promise.reject() : real(url, how));
}"""
WATCH_THE_BOARD = """() => {
  const note = () => tops.add(Math.round(drawing.getBoundingClientRect().top + scrollY));
  window.tops = new Set();
  note();
  new MutationObserver(note).observe(play, { subtree: true, childList: true });
}"""
SCREENS = {
    "desktop": {"viewport": {"width": 1150, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True},
}


@pytest.fixture(scope="module")
def address(stored_runs):
    command = [sys.executable, "-m", "tangled", "serve", "--port", "0", "--runs", stored_runs]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    if not (path := BROWSERS[request.param]):
        pytest.skip(f"needs {request.param}")
    options = {"channel": "moz-firefox"} if request.param == "firefox" else {}
    with sync_playwright() as playwright:
        yield playwright[request.param].launch(executable_path=path, **options)


@pytest.fixture
def page(browser, address, request):
    screen = getattr(request, "param", "desktop")
    options = SCREENS[screen] | (
        {"is_mobile": False} if browser.browser_type.name == "firefox" else {}
    )
    page, faults = browser.new_page(base_url=address, **options), []
    page.set_default_timeout(PATIENCE)
    page.screen, page.answers = screen, []  # for the questions that a test expects

    def answer(dialog):
        if not page.answers:
            faults.append(dialog.message)
        (dialog.accept if page.answers and page.answers.pop(0) else dialog.dismiss)()

    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("dialog", answer)
    page.on(
        "request", lambda sent: sent.url.startswith((address, "data:")) or faults.append(sent.url)
    )
    yield page
    page.close()
    # Firefox reports what our policy blocks: a stored report's script, and a screenshot's style.
    assert [each for each in faults if "settings blocked" not in each] == page.answers == []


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
        expect(page.locator("#advice")).to_be_in_viewport()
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


def test_on_a_cage_each_label_is_its_own_edge_and_the_controls_are_in_sight(page):
    page.goto("/#board=c60&opponent=friend")
    settle(page)
    expect(page.locator("#typed")).to_be_in_viewport()
    for _ in range(8):
        page.press("#drawing", "ArrowLeft")
        if covered := page.evaluate(COVERED_LABELS):
            break
    name, x, y = covered[0]
    page.mouse.click(x, y)
    assert settle(page) == [f"{name}G"]


def test_on_the_buckyball_an_estimate_gives_way_to_the_true_verdict(page):
    state = random_states(load_board("c60"), 1, seed=3)[0]
    moves = "+".join(f"E{edge}{'ZGP'[color - 1]}" for edge, color in enumerate(state))
    page.goto(f"/#board=c60&opponent=friend&moves={moves}")
    expect(page.locator("#status")).to_contain_text("By a quick estimate")
    expect(page.locator("#refining")).to_contain_text("spins at bond")
    look(page, "estimate")
    expect(page.locator("#status")).to_have_text(re.compile(r"(Red|Blue) wins\."))
    expect(page.locator("#ending")).to_contain_text(re.compile(r"±.*tensor-network"))
    expect(page.locator("#refining")).to_have_count(0)
    look(page, "refined")


def test_redo_typed_moves_and_menus_that_ask_first(page):
    page.goto("/#board=prism&opponent=Greedy")
    settle(page)
    assert page.locator("#opponent option").all_inner_texts()[::8] == ["Random", "Perfect[SE]"]
    page.fill("#typed-move", "8g")
    page.press("#typed-move", "Enter")
    moves = settle(page)
    assert (moves[0], len(moves)) == ("E8G", 2)
    page.click("#undo")
    assert settle(page) == []
    page.click("#redo")
    assert settle(page) == moves
    page.answers += [False, True]
    page.select_option("#board", "k3")
    expect(page.locator("#board")).to_have_value("prism")
    page.click("#to-runs")
    page.reload()
    page.click("#to-play")
    assert settle(page) == moves
    page.select_option("#board", "k3")
    expect(page.locator("#about")).to_contain_text("k3")


def test_a_refused_move_says_why_and_the_api_page_leads_back_to_the_game(page):
    page.goto("/#board=prism&opponent=friend&moves=E0G")
    settle(page)
    for typed, cause in (
        ("0p", "has a color"),
        ("9g", "no edge 9"),
        ("3", "a color"),
        ("x", "no move"),
    ):
        page.fill("#typed-move", typed)
        page.press("#typed-move", "Enter")
        expect(page.locator("#advice")).to_contain_text(cause)
    page.get_by_role("link", name="API").click()
    page.get_by_role("link", name="Play").click()
    assert settle(page) == ["E0G"]


def test_a_weak_opponent_stays_weak_on_another_board(page):
    page.goto("/#board=prism&opponent=MCTS[10,SE]")
    settle(page)
    page.select_option("#board", "c60")
    expect(page.locator("#advice")).to_contain_text("your opponent is MCTS[10,surrogate]")
    expect(page.locator("#opponent")).to_have_value("MCTS[10,surrogate]")


@pytest.mark.parametrize("page", ["phone"], indirect=True)
@pytest.mark.parametrize("board", ["challenge", "c60"])
def test_on_a_phone_labels_can_be_tapped_and_the_board_stays_put(page, board):
    page.goto(f"/#board={board}&opponent=Random")
    settle(page)
    label = page.locator("#drawing .free:not(.behind) .tag").first
    width = label.bounding_box()["width"]
    assert width > 18
    page.evaluate(WATCH_THE_BOARD)
    label.tap()
    assert len(settle(page)) == 2
    assert page.evaluate("tops.size") == 1
    look(page, f"small-{board}")
    page.click("#zoom-in")
    assert label.bounding_box()["width"] > 1.4 * width
    look(page, f"zoomed-{board}")


def test_a_game_waits_for_the_server_and_says_so(page):
    page.goto("/#board=prism&opponent=Random")
    settle(page)
    page.evaluate(NO_MOVES)
    page.locator("#E0 .tag").click()
    expect(page.locator("#offline")).to_be_visible()
    expect(page.locator("#waiting")).to_be_visible()
    page.locator("#E1 .tag").click()
    expect(page.locator("#advice")).to_contain_text("not played")
    expect(page.locator("#moves")).to_have_text("E0G")
    look(page, "offline")
    page.evaluate("() => { window.fetch = real; }")
    assert len(settle(page)) == 2
    expect(page.locator("#offline")).to_be_hidden()


def test_a_forced_claim_is_explained(page):
    page.goto("/#board=p3&rules=claim&opponent=Random&moves=E0G")
    settle(page)
    expect(page.locator("#advice")).to_contain_text("Random had to claim")
    expect(page.locator("#status")).to_contain_text("must claim a vertex, since")


def typed_edges(page):
    page.wait_for_timeout(50)
    expect(page.locator("#draw")).to_have_attribute("aria-busy", "false")
    return page.input_value("#edges").splitlines()


def tap(page, *names):
    for name in names:
        page.locator("#canvas g").filter(has_text=name).locator("path").click()
        typed_edges(page)


@pytest.mark.parametrize("page", SCREENS, indirect=True)
def test_a_board_is_drawn(page):
    page.goto("/#page=draw")
    corners = [{"x": x, "y": y} for x, y in [(50, 180), (150, 40), (250, 180), (300, 60)]]
    for corner in [0, 1, 2, 3, 0, 1, 1, 2, 2, 0, 2, 3]:
        page.locator("#canvas").click(position=corners[corner])
    expect(page.locator("#understood")).to_contain_text("4 vertices and 4 edges")
    look(page, "editor")
    page.get_by_text("Play on this board").click()
    settle(page)
    expect(page.locator("#about")).to_contain_text("4 vertices, 4 edges")


def test_the_drawing_and_the_list_stay_in_step_and_names_reach_the_game(page):
    page.goto("/#page=draw")
    page.fill("#edges", "Ada,Bo\nBo,New York")
    assert len(typed_edges(page)) == 2
    page.locator("#canvas").click(position={"x": 20, "y": 20})
    assert typed_edges(page) == ["Ada,Bo", "Bo,New York"]
    tap(page, "0", "Ada")
    assert typed_edges(page) == ["Ada Bo", 'Bo "New York"', "0 Ada"]
    tap(page, "Bo")
    page.click("#delete")
    assert typed_edges(page) == ["0 Ada"]
    page.click("#undo-edit")
    assert len(typed_edges(page)) == 3
    tap(page, "Bo")
    page.click("#make-blue")
    expect(page.locator("#canvas .blue")).to_have_text("Bo")
    page.reload()
    assert len(typed_edges(page)) == 3
    expect(page.locator("#canvas .blue")).to_have_text("Bo")
    look(page, "named-editor")
    page.get_by_text("Play on this board").click()
    settle(page)
    expect(page.locator("#drawing .blue")).to_have_text("Bo")
    page.goto(f"{page.url}&moves=E0G+E1P+E2G")
    expect(page.locator("#ending")).to_contain_text("Bo (blue's)")
    look(page, "named-ending")
    page.click("#to-draw")
    page.click("#clear")
    expect(page.locator("[name=blue]")).to_have_value("")


def test_an_edge_hides_behind_no_other_and_keeps_the_owners_and_vertices_move(page):
    def centers():
        boxes = [each.bounding_box() for each in page.locator("#canvas path").all()]
        return [complex(x["x"] + x["width"] / 2, x["y"] + x["height"] / 2) for x in boxes]

    page.goto("/#page=draw")
    page.fill("#edges", "Ann Bo\nBo Cy")
    page.fill("[name=red]", "bo")
    typed_edges(page)
    tap(page, "Ann", "Cy")
    first, second, third = centers()
    assert abs(((second - first) / (third - first)).imag) > 0.3
    expect(page.locator("#canvas .red")).to_have_text("Bo")
    page.mouse.move(first.real, first.imag)
    page.mouse.down()
    page.mouse.move(first.real + 40, first.imag + 10, steps=3)
    page.mouse.up()
    assert len(typed_edges(page)) == 3
    assert abs(centers()[0] - first - (40 + 10j)) < 8
    page.click("#lay-out")
    typed_edges(page)
    assert abs(centers()[0] - first) < 2


def test_a_file_is_shown_asked_about_and_corrected(page, tmp_path):
    page.goto("/#page=draw")
    page.fill("[name=red]", "2")
    (path := tmp_path / "board.txt").write_text("0 1 2\n1 2")
    page.set_input_files("#upload", path)
    expect(page.locator("[name=red]")).to_have_value("")
    expect(page.locator("#understood")).to_contain_text("say which")
    look(page, "ambiguous")
    page.get_by_role("button", name="Use the format adjlist").click()
    expect(page.locator("#understood")).to_contain_text("3 vertices and 3 edges")
    path.write_text("0 1\n1 1")
    page.set_input_files("#upload", path)
    expect(page.locator("#understood")).to_contain_text("self-loop")
    path.write_text(f'{{"name": "{HOSTILE}", "edges": [[0, 1]], "red": 1}}')
    page.get_by_text("Play on this board").click()
    expect(page.locator("#error")).to_contain_text("has changed since you chose it")
    page.set_input_files("#upload", path)
    expect(page.locator("#understood")).to_contain_text("Red owns 1")
    page.get_by_text("Play on this board").click()
    expect(page.locator("#about")).to_contain_text(HOSTILE)


def open_run(page, name):
    page.goto("/#page=runs")
    page.get_by_role("link", name=re.compile(rf"\d.{name}$")).click()
    expect(page.locator("#run h2")).to_contain_text(re.compile(name))


@pytest.mark.parametrize("page", SCREENS, indirect=True)
def test_runs_are_sorted_filtered_read_and_set_side_by_side(page):
    page.goto("/#page=runs")
    kinds = page.locator("#run-list td:nth-child(3)")
    page.get_by_role("button", name="kind").click()
    wanted = ["design"] * 2 + ["experiment"] * 2 + ["sweep", "tournament", "training"]
    expect(kinds).to_have_text(wanted)
    look(page, "runs")
    page.select_option("#run-filter [name=kind]", "experiment")
    expect(kinds).to_have_text(["experiment"] * 2)
    for box in page.locator("#run-list input").all():
        box.check()
    page.click("#side-by-side")
    expect(page.locator("#pair-view section h2")).to_have_count(2)
    expect(page.locator("#pair-view")).not_to_contain_text(re.compile("Comparing|Drawing"))
    expect(page.locator("#pair-view > div").first).to_contain_text("true reward gains")
    look(page, "pair")
    for name, heading in ("old-sweep", "points"), ("design", "Designs"), ("ground", "Standings"):
        open_run(page, name)
        expect(page.locator("#run img").first).to_be_visible()
        expect(page.locator("#run-view")).to_contain_text(heading)
        look(page, name)
    expect(page.locator("#run pre")).to_contain_text("tangled experiment barbell")


@pytest.mark.parametrize("page", SCREENS, indirect=True)
def test_a_misjudged_game_is_found_and_replayed(page):
    open_run(page, "ground")
    page.get_by_text("Its games").click()
    expect(page.locator("#games-count")).to_have_text("1 to 50 of 120")
    page.check("[name=misjudged]")
    expect(page.locator("#games-count")).not_to_contain_text(re.compile("120|Reading"))
    page.select_option("[name=winner]", "red")
    expect(page.locator("#game-list td:nth-child(4)", has_not_text="red")).to_have_count(0)
    expect(page.locator("#game-list a").nth(1)).to_be_visible()
    first, second = page.locator("#game-list a").all_inner_texts()[:2]
    look(page, "games")
    page.locator("#game-list a").first.click()
    expect(page.locator("#replay-title")).to_contain_text(f"ground, {first.lower()}.")
    page.click("#next-game")
    expect(page.locator("#replay-title")).to_contain_text(f"ground, {second.lower()}.")
    expect(page.locator("#astray")).to_contain_text("led Perfect[ground] astray")
    page.get_by_text("Show that position").click()
    before = settle(page)
    expect(page.locator(".hinted")).to_have_count(1)
    look(page, "astray")
    page.click("#take-over")
    expect(page.locator("#replay")).to_be_hidden()
    page.go_back()
    expect(page.locator("#replay")).to_be_visible()
    assert settle(page) == before
    page.locator("#slider").fill("7")
    expect(page.locator("#ending")).to_contain_text("approximation says otherwise")
    expect(page.locator("#ending")).to_contain_text("Approximation (GS)")
    look(page, "replay")
    page.go_back()
    expect(page.locator("[name=misjudged]")).to_be_checked()
    expect(page.locator("#game-list [aria-current=true]")).to_have_text(first)


def test_runs_keep_their_cautions_limits_anchors_boards_and_referee(page, stored_runs):
    def made(name, agents):
        tangled.tournament("barbell", agents, games=6, referee="ground", out=folder / name)

    page.goto("/#page=runs")
    expect(page.locator("#run-list a").first).to_be_visible()
    folder = stored_runs / "more"
    try:
        made("one", ["Random", "Perfect[GS]"])
        made("two", ["Greedy", "Random"])
        grid = {"board": ["p3", "k3"]}
        tangled.sweep("k3", grid, folder / "grid", agent="Perfect", games=4)
        data = json.loads((path := folder / "one" / "results.json").read_text())
        data["matches"][0] |= {"wins": 0, "losses": 6, "draws": 0}
        path.write_text(json.dumps(data | {"warnings": ["one side won every game"]}))
        page.click("#to-runs")
        one, two, grid = (page.locator("tr", has_text=f"more/{x}") for x in ("one", "two", "grid"))
        expect(one).to_contain_text(re.compile(r"to ∞\).*Caution: one side won"))
        expect(grid).to_contain_text("p3, k3")
        for row in one, two:
            row.locator("input").check()
        page.click("#side-by-side")
        expect(page.locator("#pair-view")).to_contain_text("two: it is rated again with Random at")
        open_run(page, "more.one")
        page.get_by_role("link", name="Its games").click()
        page.get_by_text("Game 0").first.click()
        page.check("#analyze")
        expect(page.locator("#analysis")).to_contain_text("perfect play under GS")
        replay = page.url
        page.click("#take-over")
        expect(page.locator("#about")).to_contain_text("The referee is that of")
        page.goto(f"{page.url}&opponent=friend&moves=E0P+E1G+E2G+E3P+E4G+E5P+E6G")
        expect(page.locator("#status")).to_have_text("Blue wins.")  # the anneal says red
    finally:
        shutil.rmtree(folder)
    page.goto(replay)
    expect(page.locator("#error")).to_contain_text("moved or deleted")
    expect(page.locator("#replay")).to_be_hidden()


def test_names_stay_text_and_a_report_leads_back(page, stored_runs):
    shutil.copytree(stored_runs / "cup", folder := stored_runs / "brief")
    try:
        open_run(page, "brief")
        page.get_by_text("Open the report").click()
        expect(page.locator("h1")).to_have_text("A report")
        report = page.url
        page.get_by_text("Back to this run").click()
        page.get_by_text("Its games").click()
        page.get_by_text("Game 2").first.click()
        expect(page.locator("#replay-title")).to_contain_text(f"game 2. Red: {HOSTILE}. Blue: =b.")
        expect(page.locator("#drawing")).to_contain_text("Cyrus")
        (folder / "games.csv").write_text("red,blue,game,moves,winner")
        page.click("#all-games")
        expect(page.locator("#games-count")).to_contain_text("holds no games")
    finally:
        shutil.rmtree(folder)
    page.reload()
    expect(page.locator("#error")).to_contain_text("moved or deleted")
    page.goto(report)
    expect(page.get_by_role("link", name="Back to the runs")).to_be_visible()
    page.goto("/docs")
    look(page, "api")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [("moves=E0G+E0G", "not legal"), ("moves=E0G+E1", "damaged or cut short, in its moves")],
)
def test_a_bad_link_says_so_and_is_no_dead_end(page, fields, cause):
    page.goto(f"/#board=prism&{fields}")
    expect(page.locator("#error")).to_contain_text(cause)
    expect(page.locator("#board")).to_have_value("prism")
    expect(page.locator("#opponent")).to_have_value("AZ[100,SE]")
    expect(page.locator("#hint")).to_be_hidden()
    page.get_by_role("button", name="New game").click()
    assert settle(page) == []
    expect(page.locator("#error")).to_be_hidden()
