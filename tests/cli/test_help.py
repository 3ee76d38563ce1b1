import re

import typer

from tangled.cli.main import app

COMMANDS = typer.main.get_command(app).commands


def test_every_command_is_listed_once_and_no_help_is_cut_or_shows_a_type(cli):
    assert sorted(re.findall(r"^  (\w+)  +[A-Z]", cli("--help").out, re.M)) == sorted(COMMANDS)
    designs = (["design", name] for name in COMMANDS["design"].commands)
    for words in [], *([name] for name in COMMANDS), *designs:
        page = cli(*words, "--help").out
        assert not re.search(r"<(list|str|path)|[a-z,]\.\.\.$|\{[A-Z]", page, re.M), words


def test_many_options_stand_in_groups(cli):
    groups = cli("experiment", "--help").out.partition("Arguments:")[2].split("\n\n")
    assert len(groups) == 6 and max(group.count("\n  -") for group in groups) <= 8


def test_a_state_is_echoed_as_it_was_typed(cli):
    lines = cli("adjudicate", "k3", "GPZ", "231").out.splitlines()
    assert [line.split()[0] for line in lines[-2:]] == ["GPZ", "231"]
