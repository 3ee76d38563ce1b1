"""From lessons to a model."""

from pathlib import Path

from tangled.core.arrays import Arrays
from tangled.core.records import Record
from tangled.core.workers import Workers
from tangled.physics.learned import examples
from tangled.physics.learned.lessons import unpacked
from tangled.physics.learned.model import Model, Scope
from tangled.physics.learned.network import Size

OWN_STEPS = 2000  # for a model that goes on from the shipped one
_USUAL_SIZE, _RATE = Size(width=16, depth=6), 0.002


def fitted(
    lessons: list[Arrays],
    start: Model | None,
    steps: int,
    seed: int,
    workers: Workers,
    folder: Path | None,
) -> Model:
    """To shards of `packed` lessons. Work that is done is kept in `folder`."""
    from tangled.physics.learned.descent import Descent, descended

    descent = Descent(start.size if start else _USUAL_SIZE, steps, _RATE, seed)
    seen = examples.of_lessons(lessons, workers, folder and folder / "examples")
    taught = examples.by_size(seen, held_out=False)
    weights, spent = descended(descent, taught, start.weights if start else None, folder)
    made: Record = {
        "anneals": sum(len(each["spins"]) for each in lessons),
        "seconds": {"anneals": _seconds(lessons), "features": _seconds(seen), "descent": spent},
        "errors": examples.errors(weights, examples.by_size(seen, held_out=True)),
    }
    return Model(descent.size, _scope(lessons), weights, made)


def _seconds(shards: list[Arrays]) -> float | None:
    """None for answers that a truth or a file gave."""
    return sum(float(each["seconds"][0]) for each in shards) if "seconds" in shards[0] else None


def _scope(shards: list[Arrays]) -> Scope:
    lessons = [lesson for shard in shards for lesson in unpacked(shard)]
    times, degrees = [x.anneal_ns for x in lessons], [abs(x.couplings).sum(axis=1) for x in lessons]
    return Scope(min(times), max(times), max(map(len, degrees)), int(max(map(max, degrees))))
