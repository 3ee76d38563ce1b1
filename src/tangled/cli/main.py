"""The `tangled` command. Heavy libraries load only inside the commands that need them."""

import atexit
import gc
import io
import os
import re
import shlex
import sys
import threading
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

import tangled
from tangled.cli import (
    annealing,
    designing,
    fitting,
    judging,
    playing,
    rating,
    reference,
    rivals,
    solving,
    stores,
    studying,
    training,
)
from tangled.cli.command import register
from tangled.cli.help import GroupedCommands
from tangled.cli.start import STOPPED
from tangled.core.errors import TangledError, file_fault
from tangled.core.extras import NO_TORCH
from tangled.core.invocation import invoked_as

_SWITCHES = ("--json", "--unmerged", "--dry-run")  # of the commands that take a state

app = typer.Typer(
    cls=GroupedCommands,
    add_completion=False,
    rich_markup_mode=None,  # agents' names have square brackets
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
register(
    app,
    *(playing.Serve, playing.Play, rating.Experiment),
    *(judging.Boards, judging.Adjudicate, judging.Table, judging.Compare),
    *(rating.Tournament, rating.Elo, training.Train),
    *(solving.Solve, solving.Audit, solving.Bounds),
    *(rivals.Rivals, studying.Sweep, studying.Spectrum, studying.Calibrate, studying.Reproduce),
    *(annealing.Anneal, reference.Reference, fitting.Fit),
    designing.Levels,
    *(stores.Export, stores.Cache, stores.Ledger),
)
app.add_typer(designing.app, name="design")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tangled {tangled.__version__}")
        raise typer.Exit


@app.callback()
def _tangled(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A laboratory for reinforcement learning whose reward is a quantum simulation.

    \b
    Example:
      tangled serve --open
      tangled experiment prism --out runs/prism
    """


def _shield_states(arguments: Sequence[str]) -> list[str]:
    """Put a space before a state that starts with `-`, so that it is not taken for a flag."""
    shielded = list(arguments)
    for place in range(1, len(arguments)):
        before, argument = arguments[place - 1], arguments[place]
        is_value = before not in _SWITCHES and re.fullmatch(r"--(?![-.zgp]*$)[a-z-]+", before, re.I)
        ends_options = argument == "--" and any(a[:2] != "--" for a in arguments[place + 1 :][:1])
        if re.fullmatch(r"-[-.zgp0-3]*", argument, re.I) and not is_value and not ends_options:
            shielded[place] = f" {argument}"
    return shielded


def _fail(message: str) -> NoReturn:
    brief = re.sub(r"(\w{60})\w{20,}", r"\1...", " ".join(message.split()))
    print(f"tangled: {brief}", file=sys.stderr)
    sys.exit(2)


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if arguments[0] in ("adjudicate", "solve", "spectrum"):
        arguments = _shield_states(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's set
    atexit.register(gc.freeze)  # a last collection of torch's and numba's objects takes a second
    try:
        with invoked_as(shlex.join(["tangled", *arguments])):
            status = app(arguments, prog_name="tangled", standalone_mode=False)
        sys.stdout.flush()
    except TangledError as error:
        _fail(str(error))
    except typer.TyperException as error:
        _fail(f"{error.format_message()} See --help.")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # nobody reads the rest
        sys.exit(1)
    except OSError as error:
        _fail(file_fault(error))
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] != "torch":
            raise
        _fail(NO_TORCH)
    except RecursionError:
        _fail("some input is nested too deeply: make it flatter")
    except MemoryError:
        _fail("out of memory: ask for less at once, or use fewer workers")
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    if status == 130:
        print(STOPPED, file=sys.stderr, flush=True)
        if any(thread.name.startswith("ThreadPoolExecutor") for thread in threading.enumerate()):
            os._exit(status)  # an orderly exit would wait for their simulations to end
    if status:
        sys.exit(status)
