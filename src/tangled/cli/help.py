"""Help pages, with commands and options under the job that they do."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

_JOBS = {
    "Play the game": "serve play boards adjudicate",
    "Test whether a quantum reward matters": "experiment compare sweep rivals bounds reproduce",
    "Train and rate agents": "train tournament elo solve audit",
    "Simulate anneals": "anneal spectrum table reference fit calibrate",
    "Design spin systems and molecules": "design levels",
    "Look after stored work": "export cache ledger",
}
_OWN = "Options"
_OPTIONS = {
    "Rewards and the referee": "truth approx referee referee_draws sample",
    "The board": "red blue epsilon anneal_ns format header rules",
    "Training": "preset seeds iterations minutes adjudications settings network draw_reward",
    "Running": "seed workers scheduler device dry_run budget as_json help",
}
_HEADINGS = {name: heading for heading, names in _OPTIONS.items() for name in names.split()}
_LEAST_IN_A_GROUP = 3


class GroupedCommands(TyperGroup):
    """Each command has the whole first paragraph of its help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        jobs = _JOBS if ctx.parent is None else {"Commands": " ".join(self.commands)}
        width = max(map(len, self.commands))
        for job, names in jobs.items():
            rows = [(name.ljust(width), _summary(self.commands[name])) for name in names.split()]
            with formatter.section(job):
                formatter.write_dl(rows)


def _summary(command: Any) -> str:
    return " ".join(command.help.partition("\n\n")[0].split())


class GroupedOptions(TyperCommand):
    """Arguments are shown by their names alone, and not by their Python types."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [each for each in self.params if each.param_type_name == "argument"]
        return [
            "[OPTIONS]",
            *(str(each.metavar) for each in arguments if each.get_help_record(ctx)),
        ]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        shown = [(each, row) for each in self.get_params(ctx) if (row := each.get_help_record(ctx))]
        headings = [_HEADINGS.get(str(each.name), _OWN) for each, _ in shown]
        groups = {name: list[tuple]() for name in ("Arguments", _OWN, *_OPTIONS)}
        for (each, row), heading in zip(shown, headings, strict=True):
            if each.param_type_name == "argument":
                groups["Arguments"].append((each.metavar, row[1]))
            else:
                is_grouped = headings.count(heading) >= _LEAST_IN_A_GROUP and not each.required
                groups[heading if is_grouped else _OWN].append(row)
        for heading, rows in groups.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)
