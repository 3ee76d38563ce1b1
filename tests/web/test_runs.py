"""The routes that read stored runs."""

import csv
import shutil

import pytest

import tangled
from tangled.store.runs import run_folder


@pytest.fixture
def runs(client, stored_runs, tmp_path):
    shutil.copytree(stored_runs, tmp_path, dirs_exist_ok=True)
    return tmp_path


def listed(client):
    return {run["name"].partition("/")[2]: run for run in client.get("/api/runs").json()}


def get(client, name, route="", **options):
    answer = client.get(f"/api/runs/{listed(client)[name]['id']}{route}", params=options)
    assert answer.status_code == 200, answer.text
    return answer.json()


def ending_of(client, name, game):
    return get(client, name, "/verdict", red=game["red"], blue=game["blue"], number=game["game"])


def test_every_kind_of_run_is_listed_with_its_state(client, runs, stored_runs):
    (runs / "linked").symlink_to(stored_runs / "cup")
    (runs / "loop").symlink_to(runs)
    (runs / "nowhere").symlink_to(runs / "gone")
    (runs / "design" / "results.json").write_text("[]")
    with pytest.raises(KeyboardInterrupt), run_folder(runs / "new", {"kind": "sweep"}):
        assert listed(client)["new"]["state"] == "running"
        raise KeyboardInterrupt
    found = listed(client)
    assert {
        name: (run["kind"], run["state"]) for name, run in found.items() if not run["parent"]
    } == {
        "cup": ("tournament", "finished"),
        "linked": ("tournament", "finished"),
        "ground": ("experiment", "finished"),
        "unfinished": ("design", "stopped"),
        "new": ("sweep", "stopped"),
        "nowhere": ("", "unreadable"),
        "design": ("", "unreadable"),
        "old-experiment": ("experiment", "finished"),
        "old-sweep": ("sweep", "finished"),
        "old-training": ("training", "finished"),
    }
    assert "is damaged" in found["design"]["fault"]
    ground, gap = found["ground"], tangled.load_run(runs / "ground").data["gaps"][0]
    assert (ground["board"], ground["rewards"]) == ("barbell", ["SE", "GS"])
    assert ground["result"]["value"] == gap["head_to_head"]["elo"]
    assert ground["command"].startswith("tangled experiment barbell --approx ground --agents 'Perf")
    assert found["cup"]["command"].startswith("tangled.tournament(")


@pytest.mark.slow
def test_every_run_has_tables_figures_and_only_its_own_files(client, runs):
    for name, run in listed(client).items():
        if not run["parent"] and run["state"] == "finished":
            page = get(client, name)
            assert page["tables"]
            assert {image[:14] for image in get(client, name, "/figures").values()} == {
                "data:image/png"
            }
    base = f"/api/runs/{listed(client)['cup']['id']}"
    (runs / "cup" / "link.csv").symlink_to(runs / "ground" / "gaps.csv")
    wanted = (runs / "cup" / "ratings.csv").read_bytes()
    assert client.get(f"{base}/file", params={"name": "ratings.csv"}).content == wanted
    for name in "link.csv", "../ground/gaps.csv", ".lock":
        assert client.get(f"{base}/file", params={"name": name}).status_code == 404
    assert client.get(f"{base}/report").headers["content-security-policy"][:7] == "sandbox"
    assert client.get("/api/runs/cup/report").status_code == 404


def test_games_have_the_numbers_and_verdicts_of_games_csv(client, runs):
    rows = [*csv.DictReader((runs / "ground" / "games.csv").read_text().splitlines())]
    said = tangled.adjudicate("barbell", [row["state"] for row in rows], "ground").to_json()
    assert [row["approx_winner"] for row in rows] == [each["winner"] for each in said]
    wrong = [row for row in rows if row["approx_winner"] != row["winner"]]
    found = get(client, "ground", "/games", misjudged=True)
    assert (
        found["total"]
        == len(wrong)
        == tangled.load_run(runs / "ground").data["reached"]["misjudged"]
    )
    first, second, third = found["games"][:3]
    options = {"red": second["red"], "blue": second["blue"], "number": wrong[1]["game"]}
    game = get(client, "ground", "/game", **options, misjudged=True)
    assert (" ".join(game["moves"]), game["previous"], game["next"]) == (
        wrong[1]["moves"],
        first,
        third,
    )


def test_a_replay_is_judged_as_its_run_was_and_blames_the_right_move(client, runs):
    true, rough = tangled.solve("barbell"), tangled.solve("barbell", adjudicator="ground")
    games = get(client, "ground", "/games", as_red="Perfect[SE]", winner="red")["games"]
    assert games
    for game in games[:4]:
        ending = ending_of(client, "ground", game)
        found = [(v["name"], v["winner"], v["recorded_because"]) for v in ending["verdicts"]]
        assert found == [("SE", "red", None), ("GS", game["approx_winner"], None)]
        moves = get(
            client, "ground", "/game", red=game["red"], blue=game["blue"], number=game["game"]
        )["moves"]
        turn = next(n for n in range(7) if true.at(moves[: n + 1]).value != true.value)
        astray = ending["astray"]
        assert (astray["turn"], astray["agent"], astray["after"]) == (turn, "Perfect[ground]", -1)
        assert astray["move"] in rough.at(moves[:turn]).best_moves
        assert astray["better"] == true.at(moves[:turn]).best_moves
    assert (
        ending_of(client, "ground", get(client, "ground", "/games", winner="draw")["games"][0])[
            "astray"
        ]
        is None
    )


def test_each_game_meets_its_own_draw_of_a_sampled_referee(client, tmp_path):
    options = {"games": 24, "referee": "sa:reads=10", "referee_draws": 4, "out": tmp_path / "noisy"}
    tangled.tournament("diamond", ["Random", "Random"], **options)
    for game in get(client, "noisy", "/games")["games"]:
        (verdict,) = ending_of(client, "noisy", game)["verdicts"]
        assert (verdict["winner"], verdict["recorded_because"]) == (game["winner"], None)


def test_a_run_that_a_chip_refereed_shows_its_recorded_verdicts(client, tmp_path, leap):
    tangled.tournament(
        "k3", ["Random", "Greedy"], games=4, referee="dwave", referee_draws=1, out=tmp_path / "qa"
    )
    asked = len(leap.problems)
    for game in get(client, "qa", "/games")["games"]:
        (verdict,) = ending_of(client, "qa", game)["verdicts"]
        assert (verdict["winner"], verdict["score"]) == (game["winner"], None)
        assert "a chip" in verdict["recorded_because"]
    assert len(leap.problems) == asked > 0


def test_games_that_a_spreadsheet_saved_again_are_the_same(client, runs):
    path, before = runs / "ground" / "games.csv", get(client, "ground", "/games", start=50)
    rows = [*csv.reader(path.read_text().splitlines())]
    with path.open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["My games"], [], [x.upper() for x in rows[0]], *rows[1:]]
        )
    assert get(client, "ground", "/games", start=50) == before
    path.write_text(",".join(rows[0]))
    assert get(client, "ground", "/games") == {"total": 0, "has_approx": False, "games": []}
    path.write_text("a,b\n1,2")
    answer = client.get(f"/api/runs/{listed(client)['ground']['id']}/games")
    assert "it needs the columns" in answer.json()["detail"]
