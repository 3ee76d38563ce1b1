import doctest
import inspect
import json
import re
import shlex
import shutil
from pathlib import Path

import generate_api
import pytest
import typer

import tangled
from tangled.agents import specs as agent_specs
from tangled.cli.main import app
from tangled.game.adjudicators import specs
from tangled.game.adjudicators.simulated import simulator_kind
from tangled.learn.presets import preset

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def commands_in(text, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", text, re.S)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("tangled ")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_quick_examples_run_and_links_lead_somewhere(page, checkout, cli):
    """Python is always run, and a shell's commands where the block is marked `sh quick`."""
    text = page.read_text(encoding="utf-8")
    for code in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(code, {})
    for words in commands_in(text, "sh quick"):
        words, target = (words[:-2], words[-1]) if ">" in words else (words, "output.txt")
        status, out, err = cli(*words)
        assert status == 0, err
        Path(target).write_text(out, encoding="utf-8")
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / link if link else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_longer_examples_use_real_commands_and_options(page):
    for words in commands_in(page.read_text(encoding="utf-8"), "sh"):
        command = typer.main.get_command(app).commands[words[0]]
        command = command.commands[words[1]] if words[0] == "design" else command
        options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= options


def test_the_notebook_runs(checkout, small_presets, capsys):
    cells, names = json.loads(Path("examples/tour.ipynb").read_bytes())["cells"], {}
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        exec("".join(cell["source"]), names)
    assert "schrodinger: score +0.500, winner red" in capsys.readouterr().out
    assert len(names["result"].matches) == 3 and names["match"]["low"] > 0


def test_the_examples_of_adding_to_the_code_work_once_they_are_listed(monkeypatch):
    names = {"__name__": __name__}
    text = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.S)), names)
    monkeypatch.setitem(specs._BY_NAME, "neighbors", simulator_kind(names["Neighbors"]))
    monkeypatch.setattr(agent_specs, "KINDS", [*agent_specs.KINDS, names["FIRST"]])
    assert len(tangled.check_simulator(names["Neighbors"])) == 4
    assert tangled.adjudicate("p3", "GP", "neighbors:strength=0.5").scores.tolist() == [1]
    played = tangled.tournament("p3", ["First", "Perfect[neighbors]"], games=2, referee="neighbors")
    assert (played.matches[0].games, played.matches[0].wins) == (2, 0)
    assert names["draw_share"]("p3", "neighbors", 3000) == pytest.approx(1 / 3, abs=0.03)
    assert tangled.dry_run(names["draw_share"], "p3", "standin").requests == 1


@pytest.mark.parametrize("name", generate_api.public_names())
def test_help_explains_every_argument_and_its_example_runs(name, checkout):
    found = generate_api.public_names()[name]
    arguments = [each.name for each in generate_api.parameters(found)]
    assert list(generate_api.explained_arguments(found)) == arguments
    parts = generate_api.docstring_parts(found)
    assert inspect.isclass(found) or parts["Returns"]
    example = doctest.DocTestParser().get_doctest(
        parts["Example"], {"tangled": tangled}, name, "", 0
    )
    outcome = doctest.DocTestRunner().run(example)
    assert (outcome.failed, outcome.attempted > 0) == (0, True)


def test_the_reference_is_up_to_date():
    stored = generate_api.PAGE.read_text(encoding="utf-8")
    assert stored == generate_api.page(), "run python docs/generate_api.py"


def test_the_manual_lists_every_page_and_every_training_setting():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    training = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert [name for name in preset("default").by_name() if f"`{name}`" not in training] == []
