"""Write api.md from the docstrings of the public names: python docs/generate_api.py"""

import importlib
import inspect
import re
import textwrap
from collections import Counter
from pathlib import Path

import tangled

PAGE = Path(__file__).parent / "api.md"
ADAPTERS = ["interop.pettingzoo", "interop.gymnasium", "interop.snowdrop"]
SECTIONS = {
    "Boards and states": "boards load_board Board draw Game",
    "Judging": "adjudicate table compare spectrum make_adjudicator",
    "Any Ising problem": "anneal load_schedule check_simulator",
    "The reference set": "load_reference reference",
    "Agents": "make_agent tournament elo games_needed train solve audit",
    "Design": "design_spins design_molecule design_chromophore levels design_task Task check_task",
    "Your own game": "TwoPlayerGame game_experiment",
    "Stored runs": "load_run compare_runs",
    "Resources": "dry_run qpu_budget ledger_info cache_info Cluster TangledError",
}
INTRODUCTION = """\
# API reference

These names of `tangled`, and what this page lists of their results, are public.
All else is private. Arguments mirror the options of the [commands](commands.md), but `workers`
defaults to 1. A result that a command prints has `to_json()`, and that of a study has
[`frames()`, `figures()` and `save_figures()`](python.md#tables-and-figures). Each adapter's module
is imported by name, as [other libraries](interop.md) shows.

[Using Python](python.md) shows the main functions at work, and `help(tangled.train)` gives a
runnable example of that function, as it does for every name here.

## Common arguments

These have one meaning everywhere, unless a function or its section gives another.
"""


def public_names():
    public = {name: getattr(tangled, name) for name in tangled.__all__}
    for adapter in ADAPTERS:
        module = importlib.import_module(f"tangled.{adapter}")
        public |= {f"{adapter}.{name}": getattr(module, name) for name in module.__all__}
    return public


def docstring_parts(found):
    """The summary under the key "", and the text under each heading such as `Args:`."""
    summary, *rest = re.split(r"^(Args|Returns|Example):\n", inspect.getdoc(found), flags=re.M)
    parts = dict(zip(rest[::2], map(textwrap.dedent, rest[1::2]), strict=True))
    return {heading: text.strip() for heading, text in ({"": summary} | parts).items()}


def explained_arguments(found):
    entries = re.findall(r"^(\w+): (.*(?:\n .*)*)", docstring_parts(found).get("Args", ""), re.M)
    return {name: " ".join(text.split()) for name, text in entries}


def parameters(found):
    is_error = inspect.isclass(found) and issubclass(found, Exception)
    return [] if is_error else list(inspect.signature(found).parameters.values())


def common_arguments(public, least):
    """Each name's usual explanation, where at `least` so many functions share it."""
    counts = Counter(item for found in public for item in explained_arguments(found).items())
    return {name: text for (name, text), count in reversed(counts.most_common()) if count >= least}


def listed(arguments):
    return "\n".join(f"- `{name}`: {text}" for name, text in arguments)


def entry(name, found, common):
    parts = docstring_parts(found)
    plain = inspect.Signature([each.replace(annotation=each.empty) for each in parameters(found)])
    blocks = [f"### {name}", f"`{name}{plain}`".replace("'", '"'), parts[""]]
    blocks.append(listed(x for x in explained_arguments(found).items() if x not in common.items()))
    blocks.append(f"**Returns:** {parts['Returns']}" if "Returns" in parts else "")
    return "\n\n".join(filter(None, blocks))


def page():
    public, sections = public_names(), {title: names.split() for title, names in SECTIONS.items()}
    rest = [name for name in public if not any(name in names for names in sections.values())]
    sections["Studies"] = [name for name in rest if "." not in name]
    sections["Adapters"] = [name for name in rest if "." in name]
    common = common_arguments(public.values(), least=4)
    blocks = [INTRODUCTION.strip(), listed(sorted(common.items()))]
    for title, names in sections.items():
        shared = common | common_arguments([public[name] for name in names], least=2)
        blocks.append(f"## {title}")
        if own := sorted(shared.items() - common.items()):
            blocks += ["These arguments are common in this section.", listed(own)]
        blocks += [entry(name, public[name], shared) for name in names]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
