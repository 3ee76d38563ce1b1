"""A command is a dataclass. Its fields are its options, and it inherits the shared groups."""

import copy
import inspect
import json
import sys
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, dataclass_transform, get_args, get_origin

import typer
from typer import Option
from typer.models import ArgumentInfo

import tangled
from tangled.cli.help import GroupedOptions
from tangled.cli.output import show_dry_run
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.io.numerals import parse_integer, parse_number


@dataclass_transform(kw_only_default=True)
class Options:
    """Every subclass is a dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(kw_only=True)(cls)


class Command(Options):
    """Its docstring is its help."""

    as_json: Annotated[bool, Option("--json", help="Print only JSON on standard output.")] = False

    def compute(self) -> Any:
        """The result, as JSON data."""
        raise NotImplementedError

    def show(self, data: Any) -> None:
        """Print that result for a person."""
        raise NotImplementedError

    def run(self) -> None:
        self.deliver(self.compute, self.show)

    def deliver(self, compute: Any, show: Any) -> None:
        with redirect_stdout(sys.stderr):  # what a user's code prints must not mix with results
            data = compute()
        if not self.as_json:
            return show(data)
        print(json.dumps(data, allow_nan=False))
        for warning in data.get("warnings", []) if isinstance(data, dict) else []:
            self.remark(f"caution: {warning}")

    def remark(self, text: str) -> None:
        print(text, file=sys.stderr if self.as_json else sys.stdout, flush=True)

    def arguments(self) -> Record:
        """The options as a public function takes them. Each group converts its own."""
        return {name: value for name, value in vars(self).items() if name != "as_json"}


class Spending(Command):
    """For a command that may use a chip."""

    budget: Annotated[
        float | None,
        Option(
            metavar="SECONDS", help="A hard stop on the ledger's total QPU time.  [default: 60]"
        ),
    ] = None

    def within_budget(self) -> Any:
        return nullcontext() if self.budget is None else tangled.qpu_budget(self.budget)


class Study(Spending):
    """A command that passes its options to the public function named `function`."""

    function: ClassVar[str]
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the plan and its QPU time, and run nothing.")
    ] = False

    def finish(self, result: Any) -> Any:
        """Write any further files, and give the result as JSON data."""
        return result.to_json()

    def run(self) -> None:
        study, arguments = getattr(tangled, self.function), self.arguments()
        del arguments["budget"], arguments["dry_run"]
        with self.within_budget():
            if self.dry_run:
                self.deliver(lambda: tangled.dry_run(study, **arguments).to_json(), show_dry_run)
            else:
                self.deliver(lambda: self.finish(study(**arguments)), self.show)


def _with_number_parser(parameter: inspect.Parameter) -> inspect.Parameter:
    """Numbers are read as everywhere else: 1,000 and 1e3 are a thousand, and 0,5 is a half."""
    kind, info = get_args(parameter.annotation)
    kinds = get_args(kind) or (kind,)
    if get_origin(kind) is list or not {int, float} & {*kinds}:
        return parameter
    parse, info = parse_integer if int in kinds else parse_number, copy.copy(info)
    name = parameter.name.replace("_", "-")

    def number(given: Any) -> Any:
        try:
            return parse(given, f"--{name}") if isinstance(given, str) else given
        except TangledError as error:  # typer would keep only the value
            raise typer.BadParameter(f"{error}.") from None

    info.parser = number
    return parameter.replace(annotation=Annotated[kind, info])


def register(app: typer.Typer, *commands: type) -> None:
    """Add each command under its class's name, in lower case."""
    for command in commands:

        def run(_command: type = command, /, **options: Any) -> None:
            _command(**options).run()

        def place(each: inspect.Parameter, command: type = command) -> int:
            """Arguments first, then the command's own options, then its groups'."""
            owners = [each.name in inspect.get_annotations(group) for group in command.__mro__]
            is_argument = isinstance(get_args(each.annotation)[1], ArgumentInfo)
            return -1 if is_argument else owners.index(True)

        parameters = sorted(inspect.signature(command).parameters.values(), key=place)
        parameters = [*map(_with_number_parser, parameters)]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(command.__name__.lower(), help=command.__doc__, cls=GroupedOptions)(run)
