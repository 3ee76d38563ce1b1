"""The states in which anneals start, where turning the bonds on smoothly does not give them."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from tangled.core.errors import TangledError
from tangled.physics.exact.energies import Energies
from tangled.physics.ising import Ising
from tangled.physics.schedule import Schedule

_MOST_SPINS = 24  # Lanczos's method holds twenty vectors


def start_of(problems: Sequence[Ising], energies: Energies, schedule: Schedule) -> np.ndarray:
    """In the shape of the `energies`: the problems' own spins, or the ground states of H(0)."""
    if problems[0].start is not None:
        return np.array([_given(each, energies.spins) for each in problems]).reshape(energies.shape)
    if problems[0].spins > _MOST_SPINS:
        raise TangledError(
            f"above {_MOST_SPINS} spins, the anneal must start with a field that outweighs each "
            "spin's bonds: weaken those, or use a schedule that starts with a larger A"
        )
    (field, bond), is_even = schedule.at(0), all(each.is_even for each in problems)
    diagonals = (bond / field * energies.whole()).reshape(len(problems), -1)
    return np.array([_ground_state(each, is_even) for each in diagonals]).reshape(energies.shape)


def _given(problem: Ising, spins: int) -> np.ndarray:
    """The spins that fill up a small problem are up."""
    assert problem.start is not None
    amplitudes = np.zeros(2 ** (spins - 1), dtype=np.int8)
    amplitudes[(problem.start < 0) @ 2 ** np.arange(problem.spins)] = 1
    return amplitudes


def _ground_state(diagonal: np.ndarray, is_even: bool) -> np.ndarray:
    """Of that diagonal, less the sum of X."""

    def times(vector: np.ndarray) -> np.ndarray:
        found = diagonal * vector - is_even * vector[::-1]
        for spin in range(len(diagonal).bit_length() - 1):
            found.reshape(-1, 2, 2**spin)[:] -= vector.reshape(-1, 2, 2**spin)[:, ::-1]
        return found

    hamiltonian = LinearOperator((len(diagonal),) * 2, times, dtype=float)
    try:
        return eigsh(hamiltonian, 1, which="SA", v0=np.ones(len(diagonal)), maxiter=2000)[1]
    except ArpackNoConvergence:
        raise TangledError(
            "H(0) has no clear ground state: use a schedule that starts with a larger A"
        ) from None
