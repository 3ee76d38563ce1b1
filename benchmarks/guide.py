"""Teach the guide of the chromophore designer, over many targets, with `cas` as its only reward.

python benchmarks/guide.py DIR [--save] takes six minutes. It leaves every molecule that it asked
about in DIR/lessons.npz, for the controls of chromophores.py, and may replace the shipped guide.
"""

import sys
from pathlib import Path

import numpy as np

from tangled.design.designers.designers import random_designs
from tangled.design.designers.guiding import Imagination
from tangled.design.tasks.chromophores.graphs import MOST_ATOMS
from tangled.design.tasks.chromophores.methods import method_named
from tangled.design.tasks.chromophores.objectives import make_objective
from tangled.design.tasks.chromophores.task import GUIDE, ChromophoreTask, lesson
from tangled.learn.guide_network import GuideNetwork, Teacher
from tangled.store.files import save_arrays

UNMET = 400, 460, 520, 600, 700  # nm: the targets of the test
TARGETS, ASKED, STEPS, GENERATIONS = 80, 128, 50, 6
CHEAP = ChromophoreTask(method_named("cas"), make_objective("fission", None), MOST_ATOMS, None)


def random_task(generator):
    wavelength = UNMET[0]
    while min(abs(wavelength - each) for each in UNMET) < 10:
        wavelength = 1240 / generator.uniform(1.2, 4.2)
    name = generator.choice(["color", "fission", "inverted"], p=[0.6, 0.2, 0.2])
    goal = make_objective(name, wavelength if name == "color" else None)
    atoms = generator.choice([9, 10, 10, 11, 12, 13, 14])
    return ChromophoreTask(method_named("fitted"), goal, int(atoms), None)


def widened(states):
    """As states of `CHEAP`."""
    room = MOST_ATOMS - states.shape[2]
    wide = np.pad(states[:, :-1], [(0, 0), (0, room), (0, room)])
    return np.pad(wide, [(0, 0), (0, 1), (0, 0)], constant_values=1)


def episode(network, number, generator):
    """Designs for one target: those that the guide likes, and edits of them that it has not met."""
    task = random_task(generator)
    dream = Imagination(task, network, random_designs(task, range(ASKED // 2), number))
    dream.evolve(lambda _, guesses, task=task: task.values_from(guesses), GENERATIONS, generator)
    edits = task.offspring(dream.states, [], None, generator)
    return widened(dream.states), widened(generator.permutation(edits))


def main(out):
    generator, known = np.random.default_rng(0), np.zeros(0, dtype=np.uint64)
    states, lessons = CHEAP.initial(0), np.zeros((0, 4), dtype=np.float32)
    examples = [*CHEAP.as_graphs(states), lessons]
    network = GuideNetwork(examples[0].shape[2], lessons.shape[1])
    teacher = Teacher(network)
    for number in range(TARGETS):
        for designs in episode(network, number, generator):
            first = np.sort(np.unique(keys := CHEAP.key(designs), return_index=True)[1])
            asked = first[~np.isin(keys[first], known)][: ASKED // 2]
            found, known = CHEAP.measure(designs[asked]), np.append(known, keys[asked])
            new = designs[asked][np.array(["value" in each for each in found], dtype=bool)]
            wanted = np.float32([lesson(each) for each in found if "value" in each]).reshape(-1, 4)
            fresh, states = [*CHEAP.as_graphs(new), wanted], np.concatenate([states, new])
            examples = [np.concatenate(both) for both in zip(examples, fresh, strict=True)]
        misses = abs(network.predict(*fresh[:2]) - wanted).mean(axis=0).round(2)
        loss = teacher.teach(examples, STEPS, 6e-3 * min(1, 2 - 2 * number / TARGETS), generator)
        print(f"{number}: {len(known):,} calls, loss {loss:.3f}, on new edits {misses}", flush=True)
    out.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(out / "lessons.npz", states=states, lessons=examples[2])
    about = {"method": "cas", "calls": len(known), "targets": TARGETS}
    path = GUIDE if "--save" in sys.argv else out / GUIDE.name
    save_arrays(path, "guide", about, network.weights())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
