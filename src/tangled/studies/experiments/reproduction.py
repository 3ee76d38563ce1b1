"""The paper's tables and Figures 3 to 12, with a simulation in place of its hardware."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from tangled import __version__
from tangled.arena.gaps import GAINED
from tangled.arena.matches import Match
from tangled.arena.ratings import rate
from tangled.core.progress import announce
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.core.versions import versions
from tangled.core.workers import Workers
from tangled.game.adjudicators.specs import AdjudicatorLike, make_adjudicator
from tangled.io.paths import user_path
from tangled.store.results import Figures, Headline, PlainResult
from tangled.store.runs import Recorded, run_folder
from tangled.studies.comparisons import compare
from tangled.studies.exact.solving import solve
from tangled.studies.exact.spectra import spectrum
from tangled.studies.experiments import paper
from tangled.studies.experiments.controlled import gap_headline
from tangled.studies.experiments.experiment import experiment, paper_agents
from tangled.studies.judging import table
from tangled.studies.plans import Plan, plan_of, study
from tangled.trials.steps import Step
from tangled.trials.twins import seeds_for

_FULL, _QUICK = {"games": 9984, "iterations": 50}, {"games": 500, "iterations": 5}
_QUICK_C60 = {"games": 100, "iterations": 5}
# The paper's annealer misjudges the barbell exactly as `ground` does, so that plays its part there.
_APPROXIMATIONS = {"barbell": "ground", "prism": "sa", "moser": "sa"}
_EXAMPLES = {
    "p3": "23",
    "k3": "333",
    "diamond": "12223",
    "barbell": "3223232",
    "prism": "331332223",
    "moser": "33221223322",
}
_FIRST_STAGE = "Compute Tables 1 to 3, and the figures' examples"
_BINS_PER_UNIT = 100  # as in the paper


@dataclass(frozen=True)
class Reproduction(PlainResult):
    """What `reproduce` returns."""

    kind = "reproduction"
    measure = GAINED

    report: str
    corruption: list[Record] = field(repr=False)  # Tables 1 to 3
    tournaments: list[Record] = field(repr=False)  # Tables 4 to 6, and perhaps 7
    examples: dict[str, Record] = field(repr=False)  # by board: what the figures show

    def _tables(self, data: Record) -> dict[str, list[Record]]:
        tables = {}
        for each in self.corruption:
            tables[f"table{each['table']}"] = [
                {"truth": true, "said": said, "paper": count}
                | {key: each[key]["confusion"][true][said] for key in ("sa", "ground")}
                | {"referee": data["referee"]["name"]}
                for true, row in each["paper"]["confusion"].items()
                for said, count in row.items()
            ]
        for each in self.tournaments:
            for part, ending in ("matches", ""), ("ratings", "_elo"):
                rows = [row | {"referee": each["referee"]["name"]} for row in each[part]]
                tables[f"table{each['table']}{ending}"] = rows
        return tables

    def _report(self, data: Record, images: dict[str, bytes]) -> str:
        from tangled.views.report import reproduction_report

        return reproduction_report(data, images)

    @staticmethod
    def headlines_of(data: Record) -> list[Headline]:
        gaps = ((each["board"], gap) for each in data["tournaments"] for gap in each["gaps"])
        return [gap_headline(f"{board}, {gap['kind']}", gap) for board, gap in gaps]

    @staticmethod
    def figures_of(data: Record) -> Figures:
        from tangled.views.paper_figures import paper_figures

        return paper_figures(data)


@study
def reproduce(
    out: str | Path,
    *,
    quick: bool = False,
    games: int | None = None,
    iterations: int | None = None,
    preset: str = "plain",
    c60: AdjudicatorLike | None = None,
    seed: int = 0,
    seeds: int | None = None,
    workers: Workers = 1,
    device: str = "cpu",
) -> Plan[Reproduction]:
    """Redo the paper's tables and figures, with a simulation in place of its hardware.

    Args:
        out: The run's folder. The same call again goes on there.
        quick: Play and train far less. The report then says so.
        games: How many games each pair plays. By default 9,984, or 500 if quick.
        iterations: Of each network. By default 50, or 5 if quick.
        preset: How to train: `default`, `invariant`, `graph`, `plain` or `paper`.
        c60: Add Table 7, with this adjudicator as its truth.
        seed: One seed gives one result, on any number of workers.
        seeds: How many networks each reward trains. By default 3. With 1, as in the paper, a
            trained gap has no interval.
        workers: How many local processes share the work, or a `Cluster`.
        device: Where networks run: `cpu`, `cuda` or `cuda:N`.

    Returns:
        `report` (its path), `corruption` (Tables 1 to 3), `tournaments` (the other tables) and
        `examples` (the figures' data).

    Example:
        >>> tangled.dry_run(tangled.reproduce, "runs/paper", quick=True).plan
        {'iterations': 5, 'games': 1024, 'seeds': 3}
    """
    folder, counts = user_path(out), _QUICK if quick else _FULL
    settings: Record = {
        "games": counts["games"] if games is None else games,
        "iterations": counts["iterations"] if iterations is None else iterations,
        "preset": preset.strip().lower(),
        "seed": seed,
    }
    recorded = Recorded(folder, Reproduction.kind)
    settings["seeds"] = seeds_for(seeds, settings["games"], seed, True, recorded)
    shared = partial(plan_of, experiment, workers=workers, device=device)
    experiments = {
        name: shared(name, folder / name, approx=approx, **settings)
        for name, approx in _APPROXIMATIONS.items()
    }
    if c60 is not None:  # Table 7 has counts of its own, and is the one part that may cost QPU time
        own: Record = {"games": games, "iterations": iterations}
        own = {key: _QUICK_C60[key] if quick and n is None else n for key, n in own.items()}
        own |= {"preset": "paper" if settings["preset"] == "paper" else "default", "seed": seed}
        own["seeds"] = settings["seeds"]
        truth = make_adjudicator("c60", c60)
        home = f"c60-{digest(truth.identity)[:6]}"
        agents = paper_agents(truth, make_adjudicator("c60", "sa"))
        experiments[home] = shared("c60", folder / home, truth=truth, agents=agents, **own)
    steps = [Step(_FIRST_STAGE, note=recorded.note)]
    steps += [step for plan in experiments.values() for step in plan.steps]
    return Plan(steps, partial(_reproduce, folder, settings, experiments, workers))


def _reproduce(
    folder: Path, settings: Record, experiments: dict[str, Plan], workers: Workers
) -> Reproduction:
    """`experiments` are by the names of their folders."""
    with run_folder(folder, {"kind": "reproduction", **settings}):
        announce(_FIRST_STAGE)
        corruption = [_corruption(n, name, workers) for n, name in enumerate(_APPROXIMATIONS, 1)]
        examples = {name: _example(name, state, workers) for name, state in _EXAMPLES.items()}
        tournaments = []
        for number, (home, plan) in enumerate(experiments.items(), 4):
            announce(f"Table {number}: the experiment on {home.partition('-')[0]}")
            tournaments.append(_tournament(number, plan.run().to_json(), home))
        about = settings | {"referee": make_adjudicator("p3").about(), "release": __version__}
        rivals = [make_adjudicator("p3", name).about() for name in ("sa", "ground")]
        about |= {"approximations": rivals, "versions": versions()}
        about |= {"source": paper.published()["source"], "full": _is_full(settings)}
        about["warnings"] = [*dict.fromkeys(w for each in tournaments for w in each["warnings"])]
        result = Reproduction(
            str(folder / "report.html"), corruption, tournaments, examples, _about=about
        )
        result.save(folder)
    return result


def _is_full(settings: Record) -> bool:
    return all(settings[key] >= count for key, count in _FULL.items())


def _corruption(number: int, board: str, workers: Workers) -> Record:
    printed = paper.published()["confusion"][board]
    record = {"table": number, "board": board}
    record["paper"] = {
        "confusion": printed,
        "misjudged": sum(sum(r.values()) for r in printed.values()),
    }
    for approx in ("sa", "ground"):
        found = compare(board, "schrodinger", approx, workers=workers)
        record[approx] = {"confusion": found.confusion, "misjudged": found.misjudged}
    return record | {"states": found.states}


def _example(board: str, state: str, workers: Workers) -> Record:
    """One board's figures: their data, and our value for each number that the paper gives."""
    inside, solved = spectrum(board, state).to_json(), solve(board, workers=workers)
    tables = [table(board, each, workers=workers) for each in ("schrodinger", "sa")]
    weights = sorted({round(row["quantum"], 3) for row in inside["ground_states"]}, reverse=True)
    scores = {
        role: f"{round(row['score'], 3) + 0:+.3f}" for role, row in inside["verdicts"].items()
    }
    ours = {
        "positions": f"{solved.to_json()['solved_positions']:,}",
        "terminal states": f"{len(tables[0].results):,}",
        "misjudged by sa": f"{np.count_nonzero(tables[0].results != tables[1].results):,}",
        "openings that keep the draw": f"{len(solved.best_moves)} of {len(solved.moves)}",
        "ground states": str(inside["degeneracy"]),
        "quantum weights": ", ".join(map(str, weights)),
        "quantum score": scores["quantum"],
        "score with equal weights": scores["classical"],
        "score under sa": scores["annealed"],
    }
    printed = paper.published()["figures"][board]
    return {
        "numbers": [{"what": what, "paper": printed[what], "ours": ours[what]} for what in printed],
        "spectrum": inside,
        "histograms": {each.name: _histogram(each.scores()) for each in tables},
        "tree": solved.tree() if board == "p3" else None,
    }


def _histogram(scores: np.ndarray) -> Record:
    bins, counts = np.unique(np.round(scores * _BINS_PER_UNIT), return_counts=True)
    return {"scores": (bins / _BINS_PER_UNIT).tolist(), "counts": counts.tolist()}


def _tournament(number: int, data: Record, folder: str) -> Record:
    """An experiment's results, with the paper's beside each under the paper's own names."""
    printed, (truth, approx) = paper.published_tournament(number), data["short_names"]

    def theirs(name: str) -> str:
        return name.replace(f",{truth}]", ",QA]").replace(f",{approx}]", ",SA]")

    counts = ("wins", "losses", "draws")
    cells = {(m["player"], m["opponent"]): [m[key] for key in counts] for m in printed["matches"]}
    cells |= {pair[::-1]: [lost, won, drawn] for pair, (won, lost, drawn) in cells.items()}
    played = [
        Match(m["player"], m["opponent"], *(m[key] for key in counts)) for m in data["matches"]
    ]
    by_appendix, elo = rate(played, data["anchor"], "paper", data["seed"]), printed["elo"]
    ratings = [
        row
        | {"elo_by_appendix_a": by_appendix[row["player"]].elo}
        | {"paper_player": theirs(row["player"]), "paper_elo": elo[theirs(row["player"])]}
        for row in data["ratings"]
    ]
    matches = [
        match
        | {
            f"paper_{key}": cells[theirs(match["player"]), theirs(match["opponent"])][place]
            for place, key in enumerate(counts)
        }
        for match in data["matches"]
    ]
    gaps = [
        gap | {"paper_elo": round(elo[theirs(gap["player"])] - elo[theirs(gap["opponent"])], 1)}
        for gap in data["gaps"]
    ]
    keys = "referee", "other", "anchor", "estimated_gap", "estimated_loss", "share"
    kept = {key: data[key] for key in (*keys, "warnings", "controls", "finding")} | {
        "folder": folder
    }
    return {
        "table": number,
        "board": data["board"]["name"],
        "ratings": ratings,
        "matches": matches,
        "gaps": gaps,
        "reached_share": data["reached"]["share"],
        **kept,
    }
