"""Sweeps of the time-dependent variational principle over a matrix product state.

quimb has no such sweep, and its gates cannot join distant sites cheaply. This is the one-site
scheme of Haegeman, Lubich, Oseledets, Vandereycken and Verstraete (2016).

A site is complex64 [left, spin, right]. An operator is [left channel, right channel, out, in]. An
environment is [bra, channel, ket]: all sites to one side, with the operator between their layers.
From either side, its first channel has met no term, and its last holds the finished terms.
"""

import numpy as np

from tangled.core.kernels import kernel

_MOST_KRYLOV = 48
_KRYLOV_ERROR = 1e-8  # below rounding, since this error adds up over the steps


def sweep(
    sites: list[np.ndarray], operators: list[np.ndarray], duration: float
) -> list[np.ndarray]:
    """The state after exp(-i H duration), as `mirrored` gives it, ready for the next sweep.

    All sites but the first must be isometries from their right.
    """
    left = np.ones((1, 1, 1), dtype=np.complex64)
    rights = [left]
    for site, operator in zip(mirrored(sites)[:-1], mirrored(operators), strict=False):
        rights.append(_absorb(rights[-1], operator, site))
    done, centre = [], sites[0]
    for operator, following in zip(operators, [*sites[1:], None], strict=True):
        right = np.ascontiguousarray(rights.pop()[:, ::-1])
        centre = _evolve(left, operator, right, centre, duration)
        if following is None:
            break
        basis, bond = np.linalg.qr(centre.reshape(-1, centre.shape[2]))
        done.append(np.ascontiguousarray(basis).reshape(centre.shape))
        left = _absorb(left, operator, done[-1])
        # The bond belongs to both of its sites, so it would otherwise evolve twice.
        passing = np.eye(left.shape[1], dtype=np.float32)[:, :, None, None]
        bond = _evolve(left, passing, right, np.ascontiguousarray(bond[:, None]), -duration)
        centre = np.tensordot(bond[:, 0], following, 1)
    return mirrored([*done, centre])


def mirrored(tensors: list[np.ndarray]) -> list[np.ndarray]:
    """Sites or operators, as seen from the other end of the line."""
    turned = (t.T if t.ndim == 3 else t[::-1, ::-1].swapaxes(0, 1) for t in reversed(tensors))
    return [np.ascontiguousarray(tensor) for tensor in turned]


@kernel(nogil=True, fastmath=True)
def _push(left: np.ndarray, operator: np.ndarray, site: np.ndarray) -> np.ndarray:
    """[bra and out, right channel and ket]: the product of the three."""
    (size, spins, width), (before, after) = site.shape, operator.shape[:2]
    carried = left.reshape(-1, size) @ site.reshape(size, -1)
    source = carried.view(np.float32).reshape(size, before, spins, 2 * width)
    target = np.zeros((size, spins, after, 2 * width), dtype=np.float32)
    for (first, second, out, inward), value in np.ndenumerate(operator):
        if value:  # few entries are
            for bra in range(size):
                for place in range(2 * width):
                    target[bra, out, second, place] += value * source[bra, first, inward, place]
    return target.reshape(size * spins, -1).view(np.complex64)


@kernel(nogil=True)
def _absorb(left: np.ndarray, operator: np.ndarray, site: np.ndarray) -> np.ndarray:
    width = site.shape[2]
    grown = site.reshape(-1, width).conj().T @ _push(left, operator, site)
    grown = grown.reshape(width, -1, width)
    # Rounding, times the energy of all these sites, would add up over the steps. So the overlap is
    # made exact, and that energy is taken out, which changes only the state's phase.
    grown[:, 0] = np.eye(width)
    grown[:, -1] -= grown[0, -1, 0].real * grown[:, 0]
    return grown


@kernel(nogil=True, fastmath=True)
def _evolve(
    left: np.ndarray, operator: np.ndarray, right: np.ndarray, site: np.ndarray, duration: float
) -> np.ndarray:
    """exp(-i H duration) on one site between its environments, by Lanczos's method."""
    krylov = np.empty((_MOST_KRYLOV + 1, site.size), dtype=np.complex64)
    small, closing = np.zeros((_MOST_KRYLOV + 1, _MOST_KRYLOV + 1)), right.reshape(len(right), -1).T
    steps, left_over = 0, duration
    krylov[0] = site.ravel()
    while left_over:
        krylov[0] /= np.linalg.norm(krylov[0])
        steps, bound = 0, 1.0
        while bound > _KRYLOV_ERROR and steps < _MOST_KRYLOV:
            last, before = krylov[steps], krylov[max(steps - 1, 0)]
            image = (_push(left, operator, last.reshape(site.shape)) @ closing).ravel()
            mean = np.vdot(last, image).real
            link = np.float32(small[steps, steps - 1] if steps else 0)
            for place in range(len(image)):
                image[place] -= mean * last[place] + link * before[place]
            length = np.sqrt(np.vdot(image, image).real)
            small[steps, steps], small[steps + 1, steps] = mean, length
            steps += 1
            krylov[steps] = image * np.float32(1 / (length + 1e-30))
            bound *= length * abs(left_over) / steps  # on the first term that is left out
        taken = left_over * min(1.0, (_KRYLOV_ERROR / (bound + 1e-300)) ** (1 / steps))
        energies, modes = np.linalg.eigh(small[:steps, :steps])  # it reads the lower triangle
        weights = (modes * modes[0] * np.exp(-1j * taken * energies)).sum(axis=1)
        krylov[0] = weights.astype(np.complex64) @ krylov[:steps]
        left_over -= taken
    return krylov[0].copy().reshape(site.shape)
