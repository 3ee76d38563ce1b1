"""When does a quantum reward matter? The best classical rivals, on boards of growing size."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tangled.arena.gaps import GAINED
from tangled.core.errors import TangledError, require_count
from tangled.core.records import Record
from tangled.core.rewards import distinct_names
from tangled.core.seeding import digest
from tangled.core.versions import versions
from tangled.core.workers import Workers, require_workers
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.game.board import Board
from tangled.game.formats.board_files import BoardLike, load_board
from tangled.io import numerals
from tangled.io.paths import user_path
from tangled.store.results import Figures, Headline, PlainResult
from tangled.store.runs import Recorded, run_folder
from tangled.studies.plans import Plan, study
from tangled.studies.rivals import findings
from tangled.studies.rivals.settings import TRUTH, RivalCounts, Setting, seconds_to_try, try_rivals
from tangled.trials.endgames import FREE_EDGES
from tangled.trials.steps import Step

_RIVALS = (
    *("sa:sweeps=8", "sa", "sa:reads=4096,sweeps=32", "sa:reads=4096,sweeps=64"),
    *("sa:reads=2048,sweeps=256", "sa:reads=2048,sweeps=1024"),
    *("ground", "surrogate", "svmc:sweeps=256,reads=64", "svmc:reads=256"),
    "pimc:sweeps=128,reads=64",
)
_TENSOR = "tensor:bond=8"  # only at the shortest time, on the first board of each size


class _Scale(NamedTuple):
    """How much the study does."""

    sizes: tuple[int, ...]
    boards_a_size: int
    times: tuple[float, ...]
    effort: RivalCounts
    candidates: int  # further boards for the search, each at all the `search_times`
    search_times: tuple[float, ...]
    search: RivalCounts
    confirmation: RivalCounts


_FULL = _Scale(
    (6, 8, 10, 12, 14, 16), 3, (5, 15, 40), RivalCounts(64, 200),
    3, (5, 10), RivalCounts(32, 32), RivalCounts(128, 200),
)  # fmt: skip
_QUICK = _Scale(
    (6, 10, 14), 2, (5, 40), RivalCounts(16, 50), 1, (10,), RivalCounts(8, 8), RivalCounts(16, 50)
)


@dataclass(frozen=True)
class Rivals(PlainResult):
    """What `rivals` returns."""

    kind = "rivals"
    measure = GAINED
    saved_tables = ("rows", "sizes", "trends", "verdicts", "search", "confirmation")

    report: str
    rows: list[Record] = field(repr=False)
    sizes: list[Record] = field(repr=False)
    trends: list[Record] = field(repr=False)
    verdicts: list[Record] = field(repr=False)
    search: list[Record] = field(repr=False)
    hardest: Record | None
    confirmation: list[Record] = field(repr=False)

    def _report(self, data: Record, images: dict[str, bytes]) -> str:
        from tangled.views.report import rivals_report

        return rivals_report(data, images)

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        """After a search, only its confirmation counts: its own maximum is biased upward."""
        return [
            Headline(
                f"{row['board']}, {row['anneal_ns']:g} ns, best rival",
                *(row[f"best_elo{end}"] for end in ("", "_low", "_high")),
            )
            for row in ([data["hardest"]] if data["hardest"] else data["verdicts"])
            if row["best_rival"]
        ]

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.rivals import rival_figures

        return rival_figures(data)


@study
def rivals(
    out: str | Path,
    *,
    boards: Iterable[BoardLike] | None = None,
    anneal_ns: Iterable[float] | None = None,
    adjudicators: Iterable[AdjudicatorLike] | None = None,
    openings: int | None = None,
    quick: bool = False,
    seed: int = 0,
    workers: Workers = 1,
) -> Plan[Rivals]:
    """Measure what each classical reward costs and loses against exact simulation.

    Twins of `Greedy[4]` play from common openings, on boards of 6 to 16 spins. A search then finds
    the setting where the best rival loses most, and fresh games confirm it.

    Args:
        out: The run's folder. The same call again goes on there.
        boards: In place of the usual ones. There is then no search.
        anneal_ns: The anneal times. By default 5, 15 and 40, or each given board's own.
        adjudicators: The rivals, in place of the usual ones. Your own function may be one.
        openings: How many each match plays, from both seats. By default 64.
        quick: Try fewer boards and openings. The report then says so.
        seed: One seed gives one result, on any number of workers. Only the times vary.
        workers: How many local processes share the work, or a `Cluster`.

    Returns:
        `report` (its path), `rows` (each rival in each setting), `sizes` (pooled over the boards),
        `trends`, `verdicts` (one for each setting), `search`, `hardest` and its `confirmation`.

    Example:
        >>> found = tangled.rivals("runs/ring", boards=["ring:5"], adjudicators=["gs"], openings=4)
        >>> [(row["rival"], row["openings"]) for row in found.rows]
        [('GS', 4)]
    """
    scale = _QUICK if quick else _FULL
    require_count("seed", seed, least=0)
    require_workers(workers)
    if openings is not None:
        require_count("openings", openings, most=10_000)
        scale = scale._replace(effort=replace(scale.effort, openings=openings))
    sources = _RIVALS if adjudicators is None else _listed("adjudicators", adjudicators)
    times = None if anneal_ns is None else _listed("anneal_ns", anneal_ns)
    folder = user_path(out)
    if boards is None:
        recorded = Recorded(folder, "rivals").settings.get("settings")  # it may have no tensor
        with_tensor = adjudicators is None and (not recorded or len(recorded[0][1]) > len(sources))
        settings = _usual_settings(scale, times or scale.times, sources, with_tensor, seed)
    else:
        scale = scale._replace(candidates=0)
        settings = _settings(_listed("boards", boards), times, sources, seed)
    names = [f"cubic:n={findings.LEAST_SPINS},seed={2 + n}" for n in range(scale.candidates)]
    candidates = _settings(names, scale.search_times, sources, seed)
    work = f"judge {scale.effort.states} common states, and play {scale.effort.openings} openings"
    text = f"In {len(settings)} settings of board and anneal: time each rival, {work}"
    steps = [Step(text, seconds=seconds_to_try(settings, scale.effort))]
    if candidates:
        text = f"Try {len(candidates)} more settings, and confirm the hardest of all"
        steps.append(Step(text, seconds=seconds_to_try(candidates, scale.effort)))
    return Plan(steps, partial(_run, folder, scale, settings, candidates, sources, seed, workers))


def _listed(name: str, values: Any) -> Sequence[Any]:
    found = [*values] if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not found:
        raise TangledError(f"{name} is empty: give at least one")
    return found


def _usual_settings(
    scale: _Scale, times: Sequence[float], sources: Sequence[Any], with_tensor: bool, seed: int
) -> list[Setting]:
    found = []
    for size in scale.sizes:
        third = f"cubic:n={size},seed=1" if size > 6 else "biclique:3"  # the other cubic graph
        names = [f"prism:{size // 2}", third, f"ladder:{size // 2}"][: scale.boards_a_size]
        own = _settings(names, times, sources, seed)
        if with_tensor:
            own[0] = replace(own[0], rivals=(*own[0].rivals, _rival(own[0].board, _TENSOR)))
        found += own
    return found


def _settings(
    boards: Sequence[Any], times: Sequence[Any] | None, sources: Sequence[Any], seed: int
) -> list[Setting]:
    numbers = times and sorted({numerals.parse_number(str(time), "anneal_ns") for time in times})
    loaded = [load_board(each, anneal_ns=time) for each in boards for time in numbers or [None]]
    if len({(board.name, board.anneal_ns) for board in loaded}) < len(loaded):
        raise TangledError("two boards have one name: give each its own")
    for board in loaded:
        make_adjudicator(board).check()
        if len(board.edges) < FREE_EDGES:
            raise TangledError(f"{board.name} has under {FREE_EDGES} edges: use a larger board")
    return [Setting(board, _rivals(board, sources), seed) for board in loaded]


def _rivals(board: Board, sources: Sequence[Any]) -> tuple[Adjudicator, ...]:
    """Rows are known by their rival's name, so each has its own."""
    judges = [copy(_rival(board, source)) for source in sources]
    names = distinct_names((judge.name, judge.identity) for judge in judges)
    if twice := [name for name in names if names.count(name) > 1]:
        raise TangledError(f"the rival {twice[0]} is given twice: keep one")
    for judge, name in zip(judges, names, strict=True):
        judge.name = name
    return tuple(judges)


def _rival(board: Board, source: AdjudicatorLike) -> Adjudicator:
    judge = make_adjudicator(board, source)
    judge.check()
    if judge.paid:
        raise TangledError(
            f"{judge.name} is paid, and a rival judges thousands of states: use sweep"
        )
    return judge


def _run(
    folder: Path,
    scale: _Scale,
    settings: list[Setting],
    candidates: list[Setting],
    sources: Sequence[Any],
    seed: int,
    workers: Workers,
) -> Rivals:
    tried = [
        [s.board.identity, [digest(r.identity) for r in s.rivals]] for s in settings + candidates
    ]
    efforts = [vars(each) for each in (scale.effort, scale.search, scale.confirmation)]
    identity = {"kind": "rivals", "settings": tried, "efforts": efforts, "seed": seed}
    with run_folder(folder, identity):
        rows = try_rivals(settings, scale.effort, workers, folder / "settings", "Rivals")
        more = try_rivals(candidates, scale.search, workers, folder / "search", "Searching")
        verdicts, search = findings.verdicts(rows), findings.verdicts(more)
        hardest, confirmation = None, []
        if ranked := [
            v for v in verdicts + search if candidates and v["counts"] and v["best_rival"]
        ]:
            top = max(ranked, key=lambda verdict: verdict["best_loss"])
            board = load_board(top["board"], anneal_ns=top["anneal_ns"])
            fresh = [Setting(board, _with_fresh_seeds(board, sources, seed + 1), seed + 1)]
            confirmation = try_rivals(
                fresh, scale.confirmation, workers, folder / "fresh", "Confirming"
            )
            hardest = findings.verdicts(confirmation)[0] | {"search_elo": top["best_elo"]}
        sizes = findings.by_size(rows)
        judges = {rival.name: rival.about() for each in settings for rival in each.rivals}
        about = {"quick": scale.sizes == _QUICK.sizes, "seed": seed, "versions": versions()}
        about |= {
            "referee": make_adjudicator(settings[0].board, TRUTH).about(),
            "rivals": [*judges.values()],
        }
        about |= {
            "boards": [*{s.board.name: s.board.to_json() for s in settings + candidates}.values()]
        }
        tables = rows, sizes, findings.trends(rows, sizes), verdicts, search
        result = Rivals(str(folder / "report.html"), *tables, hardest, confirmation, _about=about)
        result.save(folder)
    return result


def _with_fresh_seeds(board: Board, sources: Sequence[Any], seed: int) -> tuple[Adjudicator, ...]:
    judges = _rivals(board, sources)
    return tuple(each.redrawn(seed) if each.capabilities.sampled else each for each in judges)
