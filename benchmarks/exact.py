"""Exact simulation against QuTiP."""

import time
import warnings

import numpy as np
import qutip
from scipy.sparse.linalg import eigsh
from timing import Row, command, empty_cache, race, ratio_row

import tangled
from tangled.game.notation import COUPLINGS
from tangled.physics.exact.schrodinger import Schrodinger
from tangled.physics.schedule import default_schedule

ACCURACY = 1e-4
PEER_STATES = 10
TOLERANCES = [1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6]


def qutip_score(board, coupling, tolerance):
    """A score, and the seconds inside `sesolve`. Building the operators is not counted."""

    def on(spin, operator):
        factors = [operator if k == spin else qutip.qeye(2) for k in range(board.vertices)]
        return qutip.tensor(factors).to("csr")

    z = [on(spin, qutip.sigmaz()) for spin in range(board.vertices)]
    field = sum(on(spin, qutip.sigmax()) for spin in range(board.vertices))
    bonds = sum(int(j) * z[u] * z[v] for j, (u, v) in zip(coupling, board.edges, strict=True))
    s, a, b = default_schedule().points.T.copy()
    terms = [[-np.pi * field, a], [np.pi * bonds, b]]
    hamiltonian = qutip.QobjEvo(terms, tlist=s * board.anneal_ns, order=1)
    at_start = hamiltonian(0).to("csr").data_as("csr_matrix").real
    ground = eigsh(at_start, k=1, which="SA", v0=np.ones(at_start.shape[0]))[1][:, 0]
    start = qutip.Qobj(ground, dims=[field.dims[0], [1]])
    options = {"method": "dop853", "rtol": tolerance, "atol": tolerance / 10, "nsteps": 10**7}
    started = time.perf_counter()
    end = qutip.sesolve(hamiltonian, start, [0, board.anneal_ns], options=options).states[-1]
    seconds = time.perf_counter() - started
    return qutip.expect((z[board.red] - z[board.blue]) * sum(z), end.unit()), seconds


def tuned_qutip_seconds(board, couplings, truth, accuracy=ACCURACY, tolerances=TOLERANCES):
    """QuTiP's time for all of `couplings`, at the loosest tolerance that gets every score right."""
    for tolerance in tolerances:
        total = 0
        for coupling, expected in zip(couplings, truth, strict=True):
            try:
                with warnings.catch_warnings(action="ignore"):
                    score, seconds = qutip_score(board, coupling, tolerance)
            except qutip.solver.integrator.IntegratorException:
                break
            if not abs(score - expected) <= accuracy:
                break
            total += seconds
        else:
            return total
    raise SystemExit("QuTiP and Tangled disagree at every tolerance")


def our_scores(board, couplings, tolerance=ACCURACY):
    """Straight from the simulator, so that no symmetry class or cache spares a state."""
    found = Schrodinger(board.anneal_ns, tolerance=tolerance).simulate(board.graph, couplings)
    influences = found.replicates[:, 0].sum(axis=2)
    return influences[:, board.red] - influences[:, board.blue]


def states_a_second(name, batch):
    board = tangled.load_board(name)
    couplings = COUPLINGS[np.random.default_rng(0).integers(1, 4, (batch, len(board.edges)))]
    truth = our_scores(board, couplings, tolerance=2e-6)
    if abs(our_scores(board, couplings) - truth).max() > ACCURACY:
        raise SystemExit(f"a score on {name} is off by more than {ACCURACY}")
    (ours,) = race(lambda: len(our_scores(board, couplings)))
    return ours, tuned_qutip_seconds(board, couplings[:PEER_STATES], truth[:PEER_STATES])


def rows():
    for name, batch in (("moser", 500), ("petersen", 100)):
        ours, peer_seconds = states_a_second(name, batch)
        peer = PEER_STATES / peer_seconds
        yield ratio_row(f"exact states, {name}", "states/s", ours, peer, "QuTiP")
    with empty_cache():
        command("table", "k3")  # compiles the kernels
        seconds, gigabytes = command("table", "petersen", "--workers", 1)
    yield Row(
        "the Petersen table, empty cache",
        f"{seconds:.1f} s, {gigabytes:.2f} GB",
        f"QuTiP on {PEER_STATES} states: {peer_seconds:.1f} s",
        f"{seconds / peer_seconds:.2f} of the time",
    )
