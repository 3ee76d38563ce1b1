import subprocess
import sys

import pytest

import tangled
from tangled.studies.experiments import paper

COMMANDS = [
    "boards",
    "adjudicate",
    "table",
    "compare",
    "tournament",
    "elo",
    "train",
    "experiment",
    "cache",
    "solve",
    "audit",
    "bounds",
    "sweep",
    "spectrum",
    "reproduce",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example(command, cli):
    assert f"tangled {command} " in cli(command, "--help").out.split("Example:")[1]


def test_importing_and_help_load_neither_torch_nor_numba():
    code = "import sys, tangled.cli.main as m; m.main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "typer" in loaded
    assert not {"torch", "numba"} & set(loaded)


def test_every_public_name_exists():
    assert all(callable(getattr(tangled, name)) for name in tangled.__all__)


def test_json_has_the_promised_keys(cli, tmp_path, small_presets):
    def keys(data):
        return set(data[0] if isinstance(data, list) else data)

    assert keys(cli("boards", "--json").json) >= {
        "name",
        "vertices",
        "edges",
        "red",
        "blue",
        "epsilon",
        "anneal_ns",
    }
    verdicts = cli("adjudicate", "P3", "GP", "[2,2]", "--json").json
    assert keys(verdicts) >= {"state", "score", "error", "winner", "correlations"}
    assert [(row["state"], row["winner"]) for row in verdicts] == [("23", "red"), ("22", "draw")]
    assert (
        cli("table", "k3", "--json").json.items()
        >= {"states": 27, "red": 7, "blue": 7, "draw": 13}.items()
    )
    confusion = cli("compare", "prism", "SE", "SA", "--json").json["confusion"]
    assert sum(confusion["draw"].values()) == 9669
    played = cli("tournament", "k3", "Random", "MCTS[5,SA]", "--games", 8, "--json").json
    assert keys(played["matches"]) >= {
        "player",
        "opponent",
        "wins",
        "losses",
        "draws",
        "distinct_games",
    }
    rated = cli("elo", paper.DATA / "table7.csv", "--gap", 2, "--method", "paper", "--json").json
    assert keys(played["ratings"]) == keys(rated["ratings"]) == {"player", "elo", "low", "high"}
    assert rated["games_needed"] == 57_966
    trained = cli("train", "k3", "--out", tmp_path, "--iterations", 1, "--json").json
    assert keys(trained) >= {"iterations", "games", "adjudications"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("boards moser", "E10=4-6"),
        ("adjudicate barbell 3223232 --with ground", "3223232 -0.4444 0.0000 blue"),
        ("adjudicate p3 23 --red 2 --blue 0 --epsilon 0,5 --anneal-ns 40", "-2.0000 0.0001 blue"),
        ("table k3", "27 7 7 13 5"),
        ("compare barbell se gs", "misjudges 36 of 2,187"),
        ("tournament k3 Random Random --games 4 --workers 1", "not hardware"),
        ("cache", "of at most 2 GB"),
    ],
)
def test_output_for_people(command, expected, cli):
    assert expected in " ".join(cli(*command.split()).out.split())


def test_notes_and_a_users_prints_stay_out_of_json(cli, user_module, tmp_path):
    module = user_module(
        "print('loading')\ndef judge(b, s):\n    print('hello')\n    return s[:, 0]"
    )
    (tmp_path / "line.txt").write_text("1 2\n")
    outcome = cli("adjudicate", "line.txt", "1", "3", "--with", f"{module}:judge", "--json")
    assert [row["score"] for row in outcome.json] == [1, 3]
    assert "by default: red 1, blue 2, epsilon 0.05, anneal_ns 40" in outcome.err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("adjudicate k3 -ZG", "'-ZG' is unfinished"),
        ("adjudicate k3 --g --json", "'--g' is unfinished"),
        ("adjudicate k3 --json ---", "unfinished"),
        ("adjudicate k3 -- -ZG", "'-ZG' is unfinished"),
        ("adjudicate p3 --", "unfinished"),
        ("adjudicate k3", "no state"),
        ("adjudicate k3 111 --epsilon -1", "epsilon must be"),
        ("adjudicate k3 111 --anneal-ns nan", "anneal_ns must be"),
        ("adjudicate k3 222 --anneal-ns 1e12", "shorten it"),
        ("adjudicate k3 111 --red 2", "both own"),
        ("adjudicate k3 111 --blue 9", "not on the board"),
        ("adjudicate k3 111 --wiht sa", "--with"),
        ("adjudicate k3 --file missing.txt", "cannot read"),
        ("adjudicate prisn 111", "did you mean 'prism'"),
        ("table c60 --with sa", "of memory"),
        ("table k3 --export scores.txt", ".npy or .csv"),
        ("table k3 --workers 0", "workers"),
        ("compare k3 se sa --sample -3", "sample must be"),
        ("tournament k3 Random", "at least two"),
        ("tournament k3 Random Random --games x", "--games"),
        ("tournament k3 Random Random --rules claimed", "did you mean 'claim'"),
        ("tournament k3 Random Random --anchor Bob", "unknown player"),
        ("train k3", "--out"),
        ("train k3 --out x --minutes nan", "minutes must be"),
        ("train k3 --out x --minutes 1 --iterations 1", "give one"),
        ("tabel k3", "table"),
        ("solve c20", "of memory"),
        ("solve petersen --rules claim", "GB of memory"),
        ("solve k3 --with corrupt:noise=fresh", "fresh noise"),
        ("solve k3 -Z", "wrong length"),
        ("solve k3 GX-", "unknown color 'X'"),
        ("solve k3 E3G", "E0 to E2"),
        ("solve k3 V1", "no move on k3 under fixed rules"),
        ("solve k3 G-- E0P", "not legal"),
        ("solve p3 V0 V0 --rules claim", "not legal"),
        ("solve p3 GG --rules claim", "without a vertex"),
        ("solve k3 --tree tree.txt", ".graphml or .dot"),
        ("solve moser --tree tree.json", "too large"),
        ("solve diamond --tree tree.png", "at most 400"),
        ("tournament c60 Random Perfect[GS] --referee gs", "of memory"),
        ("tournament k3 Random Perfect", "not complete"),
        ("audit c60 Random --referee sa", "of memory"),
        ("audit k3 Random --referee corrupt:noise=fresh", "fresh noise"),
        ("audit k3 MCTS[5,SE] --exact", "no move probabilities"),
        ("audit k3 Random --exact --games 5", "give one"),
        ("audit k3 Random --games 0", "games must be"),
        ("bounds c20", "of memory"),
        ("bounds k3 --approx corrupt:noise=fresh", "fresh noise"),
        ("table k3 --with corrupt:noise=fresh", "fresh noise"),
        ("table k3 --with corrupt:rate=10", "from 0 to 1"),
        ("table k3 --with corrupt:where=boundry", "did you mean 'boundary'"),
        ("table k3 --with corrupt:of=sa:sweeps=4,reads=8", "unknown corrupt parameter"),
        ("spectrum k3 -ZG", "unfinished"),
        ("spectrum k3 333 --cut 0,1,2", "both sides"),
        ("spectrum k3 333 --cut 7", "not on the board"),
        ("spectrum k3 333 --out it.jpg", ".svg or .pdf"),
        ("spectrum k3 333 --truth sa", "compares schrodinger"),
        (f"spectrum c60 {'3' * 90}", "of memory"),
        ("reproduce --games 0", "games must be"),
        ("reproduce --preset papr", "did you mean 'paper'"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(command, cause, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli(*command.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
    assert not list(tmp_path.iterdir())
