"""The exact engine on dense c20 states at 40 ns, against commit 494835e and qsim."""

import time

import cirq
import numpy as np
import qsimcirq
from timing import Row, earlier, ratio_row

import tangled
from tangled.physics.course import Course, Scale
from tangled.physics.exact.engine import Engine, levels
from tangled.physics.exact.runs import Batch
from tangled.physics.exact.splittings import STRANG, Level, Stages, stages_for
from tangled.physics.exact.starts import start_of
from tangled.physics.ising import Ising, configurations
from tangled.physics.schedule import default_schedule

BOARD, LOOSE, DEFAULT, STATES = tangled.load_board("c20"), 0.01, 1e-4, 4
ENGINE, SCALE = Engine(default_schedule(), 40.0), Scale(20, 3.0, False)
EARLIER = """
import json, sys, time
import numpy as np, tangled
from tangled.physics.exact.schrodinger import Schrodinger
tolerance, couplings = json.loads(sys.argv[1])
simulator = Schrodinger(40, tolerance=tolerance)
simulator.simulate(tangled.load_board("moser").graph, np.ones((1, 11)))  # compiles the kernels
started = time.process_time()
simulator.simulate(tangled.load_board("c20").graph, np.array([couplings]))
print(time.process_time() - started)
"""


def dense_problems():
    """Random signs, with from none to two gray edges."""
    generator = np.random.default_rng(2026)
    for number in range(STATES):
        signs = generator.choice([-1.0, 1.0], 30)
        signs[generator.choice(30, number % 3, replace=False)] = 0
        yield BOARD.graph.problem(signs)


def ours(problem, tolerance):
    """Seconds, and moments."""
    started = time.process_time()
    (found,) = ENGINE.each([problem], tolerance)
    return time.process_time() - started, found.moments[0]


def stage_seconds(problem):
    """On one grid. A harder problem needs more grids for the same tolerance."""
    scale, level, started = Scale.of([problem]), next(levels(LOOSE)), time.process_time()
    ENGINE._run([problem], scale, level, False)
    stages = stages_for(ENGINE.schedule, ENGINE.anneal_ns, scale, level, False)
    return (time.process_time() - started) / len(stages.field_angles)


def share_row(work, own, signs, unit):
    return Row(
        work, f"{own:.2f} {unit}", f"signs: {signs:.2f} {unit}", f"{own / signs:.2f} of the time"
    )


def circuit(problem, stages, count=None):
    qubits = cirq.LineQubit.range(problem.spins)
    gates = []
    for bond, field in [*zip(stages.bond_angles, stages.field_angles, strict=True)][:count]:
        pairs = zip(problem.bonds, problem.couplings, strict=True)
        gates += [
            cirq.ZZ(qubits[u], qubits[v]) ** (2 * bond * j / np.pi) for (u, v), j in pairs if j
        ]
        gates += [cirq.rx(-2 * field)(qubit) for qubit in qubits]
    return cirq.Circuit(gates)


def qsim_run(gates, fusion, start):
    """The seconds inside qsim, less those of translating the circuit, and the final state."""
    options = qsimcirq.QSimOptions(max_fused_gate_size=fusion, cpu_threads=1)
    core = qsimcirq.QSimSimulator(options)._sim_module
    qubits = sorted(gates.all_qubits(), reverse=True)  # so that bit k is spin k
    translated, _ = qsimcirq.QSimCircuit(gates).translate_cirq_to_qsim(qubits)
    started = time.process_time()
    state = core.qsim_simulate_fullstate(
        {"c": translated, "s": 0} | options.as_dict(), start.view(np.float32)
    )
    return time.process_time() - started, state.view(np.complex64)


def equal_steps(count):
    """Second-order steps over the whole anneal, as one would write it for qsim."""
    grid = np.linspace(0, 1, count + 1)
    middles = np.array([0, *(grid[1:] + grid[:-1]) / 2])
    field, bond = Course.of(ENGINE.schedule, ENGINE.anneal_ns, SCALE).angles(grid, middles)
    return Stages(bond, field, grid, np.zeros(count), count, False)


def our_steps(parts):
    """With the late start, the uneven steps and the shortcuts at the end."""
    level = Level(STRANG, parts, 0.045 / parts**2)
    return stages_for(ENGINE.schedule, ENGINE.anneal_ns, SCALE, level, False)


def qsim_seconds(problem, truth, grids):
    """One run on the first of the `grids` that is within the tolerance.

    It is told which that is, and so pays for no check. Our kernel finds the grid, to save time.
    """
    batch = Batch([problem])
    ground = start_of([problem], batch.energies, ENGINE.schedule)
    for stages in grids:
        moments = batch.run(stages, None if stages.is_eased else ground, False).moments[0]
        if 2 * abs(moments - truth).sum(axis=1).max() <= LOOSE:
            break
    start = np.ones(2**problem.spins) if stages.is_eased else np.append(ground, np.flip(ground))
    start = (start / np.linalg.norm(start)).astype(np.complex64)
    trial = circuit(problem, stages, 20)
    fusion = min(range(2, 7), key=lambda size: qsim_run(trial, size, start)[0])
    seconds, state = qsim_run(circuit(problem, stages), fusion, start)
    spins, chances = configurations(problem.spins), abs(state.astype(complex)) ** 2
    if abs(spins.T * (chances / chances.sum()) @ spins - moments[:-1, :-1]).max() > 2e-3:
        raise SystemExit("qsim and Tangled disagree")
    return seconds


def against_earlier(problems):
    for tolerance in LOOSE, DEFAULT:
        pairs = [
            (ours(each, tolerance)[0], earlier(EARLIER, tolerance, each.couplings.tolist()))
            for each in problems
        ]
        work = f"{len(problems)} states, tolerance {tolerance:g}"
        yield ratio_row(work, "states/s", *1 / np.mean(pairs, axis=0), "commit 494835e")


def against_signs(problems):
    generator = np.random.default_rng(0)
    for name, spread in ("real couplings", 0), ("real couplings and fields", 0.2):
        stages, wholes = [], []
        for signs in problems:
            couplings = signs.couplings * generator.uniform(0.5, 1, 30)
            both = Ising(signs.bonds, couplings, generator.uniform(-spread, spread, 20)), signs
            stages.append([1000 * stage_seconds(each) for each in both])
            wholes.append([ours(each, LOOSE)[0] for each in both])
        yield share_row(f"{name}, one stage", *np.mean(stages, axis=0), "ms")
        yield share_row(f"{name}, tolerance {LOOSE:g}", *np.mean(wholes, axis=0), "s")


def against_qsim(problems):
    truths = [ours(each, LOOSE / 5)[1] for each in problems]
    for name, steps, sizes in (
        ("equal steps", equal_steps, [round(2000 * 1.15**n) for n in range(30)]),
        ("our steps", our_steps, range(3, 40)),
    ):
        pairs = [
            (ours(each, LOOSE)[0], qsim_seconds(each, truth, map(steps, sizes)))
            for each, truth in zip(problems, truths, strict=True)
        ]
        work = f"{len(problems)} states, tolerance {LOOSE:g}"
        yield ratio_row(work, "states/s", *1 / np.mean(pairs, axis=0), f"qsim with {name}")


def rows():
    problems = [*dense_problems()]
    for tolerance in LOOSE, DEFAULT:  # compiles the kernels
        ours(tangled.load_board("petersen").graph.problem(np.ones(15)), tolerance)
    yield from against_earlier(problems)
    yield from against_signs(problems)
    yield from against_qsim(problems[:2])
