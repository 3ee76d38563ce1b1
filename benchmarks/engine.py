"""The exact engine on dense c20 states at 40 ns, against commit 494835e and qsim."""

import time

import cirq
import numpy as np
import qsimcirq
from timing import Row, earlier, ratio_row

import tangled
from tangled.physics.course import Scale
from tangled.physics.exact.engine import Engine, levels
from tangled.physics.exact.splittings import STRANG, Level, stages_for
from tangled.physics.ising import Ising
from tangled.physics.schedule import default_schedule

BOARD, LOOSE, DEFAULT, STATES = tangled.load_board("c20"), 0.01, 1e-4, 4
ENGINE = Engine(default_schedule(), 40.0)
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
    gates = [*map(cirq.H, qubits)]
    for bond, field in [*zip(stages.bond_angles, stages.field_angles, strict=True)][:count]:
        pairs = zip(problem.bonds, problem.couplings, strict=True)
        gates += [
            cirq.ZZ(qubits[u], qubits[v]) ** (2 * bond * j / np.pi) for (u, v), j in pairs if j
        ]
        gates += [cirq.rx(-2 * field)(qubit) for qubit in qubits]
    return cirq.Circuit(gates)


def qsim_run(gates, fusion):
    """The seconds inside qsim, less those of translating the circuit, and the final state."""
    options = qsimcirq.QSimOptions(max_fused_gate_size=fusion, cpu_threads=1)
    core = qsimcirq.QSimSimulator(options)._sim_module
    qubits = sorted(gates.all_qubits(), reverse=True)  # so that bit k is spin k
    translated, _ = qsimcirq.QSimCircuit(gates).translate_cirq_to_qsim(qubits)
    started = time.process_time()
    state = core.qsim_simulate_fullstate({"c": translated, "s": 0} | options.as_dict(), 0)
    return time.process_time() - started, state.view(np.complex64)


def qsim_seconds(problem, truth):
    """One run on our own grids, shortcuts and all: the coarsest that is within the tolerance.

    It is told which that is, and so pays for no check. Our kernel finds the grid, to save time.
    """
    scale = Scale.of([problem])
    for parts in range(3, 40):
        level = Level(STRANG, parts, 0.045 / parts**2)
        moments = ENGINE._run([problem], scale, level, False).moments[0]
        if 2 * abs(moments - truth).sum(axis=1).max() <= LOOSE:
            break
    stages = stages_for(ENGINE.schedule, ENGINE.anneal_ns, scale, level, False)
    fusion = min(range(2, 7), key=lambda size: qsim_run(circuit(problem, stages, 20), size)[0])
    seconds, state = qsim_run(circuit(problem, stages), fusion)
    spins = 1 - 2 * (np.arange(len(state))[:, None] >> np.arange(problem.spins) & 1)
    chances = abs(state.astype(complex)) ** 2
    if abs(spins.T * (chances / chances.sum()) @ spins - moments[:-1, :-1]).max() > 1e-3:
        raise SystemExit("qsim and Tangled disagree")
    return seconds


def rows():
    problems, generator, found = [*dense_problems()], np.random.default_rng(0), {}
    for tolerance in LOOSE, DEFAULT:  # compiles the kernels
        ours(tangled.load_board("petersen").graph.problem(np.ones(15)), tolerance)
    for tolerance in LOOSE, DEFAULT:
        pairs = [
            (ours(each, tolerance), earlier(EARLIER, tolerance, each.couplings.tolist()))
            for each in problems
        ]
        found[tolerance] = [own for own, _ in pairs]
        now, before = sum(own[0] for own, _ in pairs), sum(old for _, old in pairs)
        work = f"{STATES} states, tolerance {tolerance:g}"
        yield ratio_row(work, "states/s", STATES / now, STATES / before, "commit 494835e")
    signs = sum(seconds for seconds, _ in found[LOOSE])
    for name, spread in ("real couplings", 0), ("real couplings and fields", 0.2):
        others = [
            Ising(
                each.bonds,
                each.couplings * generator.uniform(0.5, 1, 30),
                generator.uniform(-spread, spread, 20),
            )
            for each in problems
        ]
        pairs = [
            (stage_seconds(a), stage_seconds(b)) for a, b in zip(others, problems, strict=True)
        ]
        yield share_row(f"{name}, one stage", *np.mean(pairs, axis=0) * 1000, "ms")
        seconds = sum(ours(each, LOOSE)[0] for each in others)
        yield share_row(f"{name}, tolerance {LOOSE:g}", seconds / STATES, signs / STATES, "s")
    peer = sum(
        qsim_seconds(each, own[1]) for each, own in zip(problems[:2], found[DEFAULT], strict=False)
    )
    now = sum(seconds for seconds, _ in found[LOOSE][:2])
    yield ratio_row(f"2 states, tolerance {LOOSE:g}", "states/s", 2 / now, 2 / peer, "qsim")
