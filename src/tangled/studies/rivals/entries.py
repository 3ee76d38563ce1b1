"""An entry: all that one rival said in some settings. Its file can be scored again."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tangled.core.arrays import Arrays
from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.notation import COUPLINGS, GRAY, GREEN, PURPLE
from tangled.game.timing import job_seconds, one_bond, timed
from tangled.physics.symmetry import classify
from tangled.store.files import load_arrays, save_arrays
from tangled.studies.rivals.settings import Setting
from tangled.trials import endgames, flips

SHIPPED, SUFFIX = Path(__file__).parent / "stored", ".safetensors"
MOST_COST = 10  # for one state, in units of `job_seconds`: so much is still cheap
# A rival that gives only scores needs a call for each position, and so plays few openings. For
# each of those, it gets so many endgames of flips and so many critical positions.
_OPENINGS_BY_SCORES, _FLIPS_AN_OPENING, _CRITICAL_AN_OPENING = 8, 3, 12
_COLORS = np.array([GRAY, PURPLE, GREEN], np.int8)  # by a coupling of 0, 1 and -1


class Said(NamedTuple):
    """What a rival says in one setting. Each array covers the first so many of its questions."""

    method: str
    questions: str
    cost: float  # of one state, in units of `job_seconds`
    # `endings` [K, 81], and either `correlations` [N, pairs] or scores: `critical` and `flips`
    arrays: Arrays


@dataclass(frozen=True)
class Entry:
    """`said` and `refused` are by the names of the settings."""

    about: Record  # as an adjudicator's
    said: dict[str, Said]
    refused: dict[str, str]
    stored: bool = False

    @property
    def name(self) -> str:
        return self.about["name"]

    def save(self, path: Path) -> None:
        facts = {
            name: each._asdict() | {"arrays": [*each.arrays]} for name, each in self.said.items()
        }
        arrays = {
            f"{name}/{k}": x for name, own in self.said.items() for k, x in own.arrays.items()
        }
        save_arrays(
            path, "entry", {"about": self.about, "said": facts, "refused": self.refused}, arrays
        )

    @classmethod
    def load(cls, path: Path, stored: bool = False) -> "Entry":
        record, arrays = load_arrays(path, "entry")
        said = {
            name: Said(**own | {"arrays": {key: arrays[f"{name}/{key}"] for key in own["arrays"]}})
            for name, own in record["said"].items()
        }
        return cls(record["about"], said, record["refused"], stored)


@cache
def stored_entries() -> list[Entry]:
    return [Entry.load(path, stored=True) for path in sorted(SHIPPED.glob(f"*{SUFFIX}"))]


class Task(NamedTuple):
    """One rival in one setting."""

    judge: Adjudicator
    setting: Setting
    games: int | None  # the most that it is asked about

    def run(self) -> Arrays:
        """The arrays of `Said` and its `cost`, or else why the rival `refused`, as bytes."""
        try:
            self.judge.check()
            asked = (
                _by_correlations
                if self.judge.gives_correlations(one_bond(self.judge)[0])
                else _by_scores
            )
            arrays, cost = asked(self)
        except TangledError as error:
            return {"refused": np.frombuffer(str(error).encode(), np.uint8)}
        return {key: x.astype(np.float16) for key, x in arrays.items()} | {"cost": np.array([cost])}

    def openings(self, cost: float, most: int | None) -> np.ndarray:
        """[K, E]: those whose endings it judges. They are too many for one that is not cheap."""
        truth = self.setting.truth
        return truth.openings[: len(truth.ending_scores[:most]) * (cost <= MOST_COST)]


def entry_of(tasks: list[Task], found: list[Arrays]) -> Entry:
    """From one rival's `tasks`, and what each gave."""
    said, refused = {}, {}
    for (judge, setting, _), arrays in zip(tasks, found, strict=True):
        if "refused" in arrays:
            refused[setting.name] = arrays["refused"].tobytes().decode()
            continue
        answers = {key: each for key, each in arrays.items() if key != "cost"}
        questions = setting.questions("correlations" in arrays)
        said[setting.name] = Said(judge.name, questions, float(arrays["cost"][0]), answers)
    if not said:
        raise TangledError(next(iter(refused.values())))
    return Entry(tasks[0].judge.about() | {"name": tasks[0].judge.name}, said, refused)


def _by_correlations(task: Task) -> tuple[Arrays, float]:
    """It is asked about one state of each symmetry class, and the others follow."""
    judge, graph = task.judge, task.setting.board.graph
    states = task.setting.truth.states[: task.games]
    _correlations(judge, one_bond(judge))  # so that its kernels are loaded
    matrices, seconds = timed(lambda: _correlations(judge, states))
    cost, scores = seconds / len(states) / job_seconds(), np.zeros(0)
    if len(openings := task.openings(cost, task.games)):
        classes, places = classify(graph, COUPLINGS[endgames.endings(openings)])
        owners = judge.own_owners(len(places.classes))
        rows = places.rows(_correlations(judge, _COLORS[classes])[:, None], owners)
        scores = rows[:, 0].sum(axis=2) @ [1, -1]
    pairs = matrices[(slice(None), *graph.pairs())]
    return {"correlations": pairs, "endings": scores.reshape(-1, 3**endgames.FREE_EDGES)}, cost


def _correlations(judge: Adjudicator, states: np.ndarray) -> np.ndarray:
    """[N, V, V]. A simulator is asked directly, so that no table or class saves it any time."""
    if simulator := judge.simulator:
        found = (simulator.simulate(judge.board.graph, COUPLINGS[x[None]]) for x in states)
        return np.array([each.replicates[0].mean(axis=0) for each in found])
    matrices = judge.judge(states).correlations
    assert matrices is not None
    return matrices


def _by_scores(task: Task) -> tuple[Arrays, float]:
    judge, setting, games = task.judge, task.setting, task.games or _OPENINGS_BY_SCORES
    critical = setting.critical.some(np.s_[: _CRITICAL_AN_OPENING * games])
    flipped = setting.flips.some(np.s_[: _FLIPS_AN_OPENING * games * flips.ENDINGS])
    found = {"critical": judge.scores_of(critical.states, critical.owners)}
    found["flips"], seconds = timed(lambda: judge.scores_of(flipped.states, flipped.owners))
    cost = seconds / len(flipped.states) / job_seconds()
    scores = judge.scores_of(endgames.endings(task.openings(cost, games)))
    return found | {"endings": scores.reshape(-1, 3**endgames.FREE_EDGES)}, cost
