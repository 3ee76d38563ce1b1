"""The exact engine on dense c20 states at 40 ns, against commit 494835e and qsim."""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import cirq
import numpy as np
import qsimcirq
from timing import Row, ratio_row

import tangled
from tangled.physics.course import Scale
from tangled.physics.exact.engine import Engine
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


def earlier(source, problem, tolerance):
    command = [sys.executable, "-c", EARLIER, json.dumps([tolerance, problem.couplings.tolist()])]
    variables = os.environ | {"PYTHONPATH": str(source), "TANGLED_QUIET": "1"}
    return float(subprocess.run(command, env=variables, capture_output=True, check=True).stdout)


def earlier_source(folder):
    root, archive = Path(__file__).parents[1], Path(folder, "source.tar")
    subprocess.run(["git", "-C", root, "archive", "-o", archive, "494835e", "src"], check=True)
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return Path(folder, "src")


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
    simulator = qsimcirq.QSimSimulator(options, circuit_memoization_size=1)
    simulator._translate_circuit(gates, "translate_cirq_to_qsim", cirq.QubitOrder.DEFAULT)
    started = time.process_time()
    state = simulator.simulate(gates).final_state_vector
    return time.process_time() - started, state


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
    spins = 1 - 2 * (np.arange(len(state))[:, None] >> np.arange(problem.spins)[::-1] & 1)
    chances = abs(state.astype(complex)) ** 2
    if abs(spins.T * (chances / chances.sum()) @ spins - moments[:-1, :-1]).max() > 1e-3:
        raise SystemExit("qsim and Tangled disagree")
    return seconds


def rows():
    problems, generator, found = [*dense_problems()], np.random.default_rng(0), {}
    for tolerance in LOOSE, DEFAULT:  # compiles the kernels
        ours(tangled.load_board("petersen").graph.problem(np.ones(15)), tolerance)
    with tempfile.TemporaryDirectory() as folder:
        source = earlier_source(folder)
        for tolerance in LOOSE, DEFAULT:
            pairs = [(ours(each, tolerance), earlier(source, each, tolerance)) for each in problems]
            found[tolerance] = [own for own, _ in pairs]
            now, before = sum(own[0] for own, _ in pairs), sum(old for _, old in pairs)
            work = f"{STATES} states, tolerance {tolerance:g}"
            yield ratio_row(work, "states/s", STATES / now, STATES / before, "commit 494835e")
    for tolerance, count in (LOOSE, STATES), (DEFAULT, 1):
        signs = sum(seconds for seconds, _ in found[tolerance][:count])
        for name, spread in ("real couplings", 0), ("real couplings and fields", 0.2):
            seconds = 0
            for each in problems[:count]:
                couplings = each.couplings * generator.uniform(0.5, 1, 30)
                problem = Ising(each.bonds, couplings, generator.uniform(-spread, spread, 20))
                seconds += ours(problem, tolerance)[0]
            shown = f"{seconds / count:.1f} s", f"signs: {signs / count:.1f} s"
            yield Row(
                f"{name}, tolerance {tolerance:g}", *shown, f"{seconds / signs:.2f} of the time"
            )
    peer = sum(
        qsim_seconds(each, own[1]) for each, own in zip(problems[:2], found[DEFAULT], strict=False)
    )
    now = sum(seconds for seconds, _ in found[LOOSE][:2])
    yield ratio_row(f"2 states, tolerance {LOOSE:g}", "states/s", 2 / now, 2 / peer, "qsim")
