import importlib
import inspect
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import typer

import tangled
from tangled.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ADAPTERS = ["interop.pettingzoo", "interop.gymnasium", "interop.snowdrop"]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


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
    assert len(names["result"].matches) == 3


def call_form(name, function):
    signature = inspect.signature(function)
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return name + str(inspect.Signature(plain)).replace("'", '"')


def test_the_reference_has_every_public_name_with_its_arguments():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    public = {name: getattr(tangled, name) for name in tangled.__all__}
    for adapter in ADAPTERS:
        module = importlib.import_module(f"tangled.{adapter}")
        public |= {f"{adapter}.{name}": getattr(module, name) for name in module.__all__}
    forms = [
        f"`{name}`" if name in ("Board", "TangledError", "Task") else call_form(name, found)
        for name, found in public.items()
    ]
    assert [form for form in forms if form not in text] == []
