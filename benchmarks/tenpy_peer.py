"""The tensor network against TeNPy's TDVP, on a 32-spin diamond at 7 ns.

TeNPy gets our order of the spins, our steps and shortcuts, and the same symmetry. It grows its
bonds with two sites at a time, and goes on with one, which is quicker. Only its sweeps are timed.
"""

import itertools
import logging
import time
import warnings

import numpy as np
from tenpy.algorithms.tdvp import SingleSiteTDVPEngine, TwoSiteTDVPEngine
from tenpy.models.lattice import Chain
from tenpy.models.model import CouplingModel, MPOModel
from tenpy.networks.mps import MPS
from tenpy.networks.site import SpinHalfSite
from timing import ratio_row

from tangled.physics.ising import Ising, correlation_error
from tangled.physics.schedule import default_schedule
from tangled.physics.tensor.line import line_order
from tangled.physics.tensor.mps import TensorNetwork
from tangled.physics.tensor.runs import Run

ANNEAL_NS, BOND, TRUE_BOND = 7, 32, 128


def diamond():
    """Eight layers of 2 x 2 spins, in a ring, with couplings from -1 to 1."""
    bonds = []
    for layer, x, y, step in itertools.product(range(8), *[range(2)] * 3):
        shift = step * (1 if layer % 4 < 2 else -1)
        other = (x + shift, y) if layer % 2 else (x, y + shift)
        if {*other} <= {0, 1}:
            bonds.append(
                sorted([4 * layer + 2 * x + y, 4 * ((layer + 1) % 8) + 2 * other[0] + other[1]])
            )
    problem = Ising(
        np.array(bonds), np.random.default_rng(0).uniform(-1, 1, len(bonds)), np.zeros(32)
    )
    return problem.reordered(line_order(problem))


def model_of(lattice, line, field, bond):
    """X and Z change places, since TeNPy keeps the parity of Z."""
    terms = CouplingModel(lattice)
    terms.add_onsite(-field, 0, "Sigmaz")
    for (first, second), coupling in zip(line.bonds.tolist(), line.couplings, strict=True):
        terms.add_coupling_term(bond * coupling, first, second, "Sigmax", "Sigmax")
    return MPOModel(lattice, terms.calc_H_MPO())


def peer(line):
    """Seconds, and correlations. One of its steps is two of our sweeps."""
    lattice = Chain(line.spins, SpinHalfSite("parity"), bc_MPS="finite")
    psi, seconds = MPS.from_lat_product_state(lattice, [["up"]]), 0.0
    angles = Run(line, default_schedule(), ANNEAL_NS, BOND).angles(np.inf)
    options = {"dt": 1, "N_steps": 1, "trunc_params": {"chi_max": BOND, "svd_min": 1e-12}}
    options |= {"lanczos_params": {"P_tol": 1e-12, "N_max": 48}, "max_dt": np.inf}
    for start in range(0, len(angles), 2):
        is_grown = np.median(psi.chi) == BOND
        model = model_of(lattice, line, *angles[start : start + 2].sum(axis=0))
        started = time.process_time()
        (SingleSiteTDVPEngine if is_grown else TwoSiteTDVPEngine)(psi, model, dict(options)).run()
        seconds += time.process_time() - started
    return seconds, psi.correlation_function("Sigmax", "Sigmax", hermitian=True).real


def ours(line, bond):
    started = time.process_time()
    found = TensorNetwork(ANNEAL_NS).run(line, bond).moments[:-1, :-1]
    return time.process_time() - started, found


def rows():
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", "unused option")  # one site needs no truncation
    line = diamond()
    true = ours(line, TRUE_BOND)[1]
    before, theirs = peer(line)
    for bond in range(BOND, TRUE_BOND, 8):  # the least that is as accurate
        now, found = ours(line, bond)
        errors = [correlation_error(each, true) for each in (found, theirs)]
        if errors[0] <= errors[1]:
            break
    row = ratio_row(
        f"a diamond, at bonds of {bond} and {BOND}", "runs/min", 60 / now, 60 / before, "TeNPy"
    )
    yield row._replace(
        result=f"{row.result}; correlation errors {errors[0]:.3f} and {errors[1]:.3f}"
    )
