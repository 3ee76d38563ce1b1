import csv
import re

import pytest

import tangled
from tangled.arena import appendix_a
from tangled.learn import presets
from tangled.studies import comparisons
from tangled.studies.experiments import paper


def test_the_published_tables_add_up_as_the_paper_says():
    confusion = paper.published()["confusion"]
    totals = {
        name: sum(sum(row.values()) for row in own.values()) for name, own in confusion.items()
    }
    assert totals == {"barbell": 36, "prism": 2175, "moser": 43965}
    for table in (4, 5, 6):
        matches = paper.published_tournament(table)["matches"]
        assert [m["wins"] + m["losses"] + m["draws"] for m in matches] == [9984] * 36


@pytest.mark.usefixtures("brief_searches")
@pytest.mark.slow
def test_every_table_and_figure_stands_beside_the_papers(cli, tmp_path, small_presets, monkeypatch):
    monkeypatch.setattr(appendix_a, "_SEQUENCES", 100)
    command = ["reproduce", "--out", tmp_path, "--games", 2, "--iterations", 1, "--workers", 1]
    few = presets._ON_LARGE_BOARDS["default"] | {
        "games": 4,
        "probe_games": 2,
        "baseline_games": 2,
    }
    monkeypatch.setitem(presets._ON_LARGE_BOARDS, "default", few)
    monkeypatch.setattr(comparisons, "_SAMPLE", 10)
    assert cli(*command, "--c60", "dwave", "--dry-run", "--json").json["requests"] > 0
    data = cli(*command, "--c60", "surrogate", "--json").json
    assert [gap["paper_elo"] for gap in data["tournaments"][3]["gaps"]] == [670]
    assert (tmp_path / "table7.csv").read_text().splitlines()[1].endswith(",4,996,0,surrogate")
    assert [each["ground"]["misjudged"] for each in data["corruption"]] == [36, 542, 11050]
    assert [gap["paper_elo"] for gap in data["tournaments"][2]["gaps"]] == [79.1, 95.2, 98.4, 108.4]
    assert {path.name for path in tmp_path.glob("figure*.png")} == {
        f"figure{n}.png" for n in range(3, 13)
    }
    for figure in tangled.load_run(tmp_path).figures().values():
        figure.draw_without_rendering()
        assert max(panel.title.get_window_extent().y1 for panel in figure.axes) <= figure.bbox.y1
    with (tmp_path / "table4.csv").open() as file:
        cells = {(row["player"], row["opponent"]): row for row in csv.DictReader(file)}
    cell = cells["MCTS[100,GS]", "MCTS[100,SE]"]
    assert [cell[f"paper_{key}"] for key in ("wins", "losses", "draws")] == ["1421", "1641", "6922"]
    numbers = {row["what"]: row for row in data["examples"]["diamond"]["numbers"]}
    assert numbers["terminal states"] == {"what": "terminal states", "paper": "127", "ours": "243"}
    assert float(numbers["quantum score"]["ours"]) == pytest.approx(2)

    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.findall(r"<b>Figure (\d+)", report) == [str(n) for n in range(3, 13)]
    assert set(re.findall(r"Table (\d):", report)) == set("1234567")
    for words in (
        "Our referee is a simulation",
        "shortened run",
        "not about quantum advantage",
        "1641-1421-6922",
        "1421-1641-6922",
    ):
        assert words in report
    assert "different run" in cli(*command, "--seed", 1).err
