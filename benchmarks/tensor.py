"""The tensor network on a dense C60 state at 40 ns: against commit 494835e, and its memory."""

import subprocess
import sys
import time

import numpy as np
from timing import Row, earlier, ratio_row

import tangled
from tangled.game.notation import COUPLINGS
from tangled.physics.ising import correlation_error
from tangled.physics.tensor.mps import TensorNetwork

BONDS = 32, 64
EARLIER = """
import json, sys, time
import numpy as np, tangled
from tangled.physics.tensor.mps import TensorNetwork
bond, couplings = json.loads(sys.argv[1])
TensorNetwork(1).simulate(tangled.load_board("k3").graph, np.ones((1, 3)))  # compiles the kernels
graph, started = tangled.load_board("c60").graph, time.process_time()
found = TensorNetwork(40, bond=bond).simulate(graph, np.array([couplings]))
print(json.dumps([time.process_time() - started, found.replicates[0].mean(axis=0).tolist()]))
"""
# A whole run takes half an hour. This has each of its stages, with every bond as wide as can be.
MEMORY = """
import resource, numpy as np, tangled
from tangled.physics.tensor import line, states, tdvp
problem = tangled.load_board("c60").graph.problem(np.ones(90))
problem = problem.reordered(line.line_order(problem))
sites = states.widened(states.product_state(problem), 128)
sweeper = tdvp.Sweeper(sites, line.links_of(problem), "cpu", None)
for _ in range(2):
    sweeper.advance((0.5, 0.5), 1e-6)
states.measure(states.in_z(states.mirror_image(sweeper.sites)))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9)
"""


def rows():
    """Each is a whole answer, with the run for its error. The reference set has the truth."""
    part = tangled.load_reference().part("c60", 40)
    couplings, true = COUPLINGS[part.states[:1]], part.correlations[0]
    TensorNetwork(1, bond=4).simulate(tangled.load_board("moser").graph, np.ones((1, 11)))
    for bond in BONDS:
        started = time.process_time()
        found = TensorNetwork(40, bond=bond).simulate(part.board.graph, couplings)
        now, (before, old) = (
            time.process_time() - started,
            earlier(EARLIER, bond, couplings[0].tolist()),
        )
        errors = correlation_error(np.array([found.replicates[0].mean(axis=0), old]), true)
        row = ratio_row(
            f"C60, bond {bond}", "states/h", 3600 / now, 3600 / before, "commit 494835e"
        )
        yield row._replace(
            result=f"{row.result}; correlation errors {errors[0]:.3f} and {errors[1]:.3f}"
        )
    peak = float(
        subprocess.run([sys.executable, "-c", MEMORY], stdout=subprocess.PIPE, check=True).stdout
    )
    yield Row("C60, bond 256, peak memory", f"{peak:.2f} GB", "", "")
