"""Matrix product states in the form of `tdvp`: their start, their widths, and what they show."""

import math

import numpy as np

from tangled.physics.ising import Ising
from tangled.physics.tensor.tdvp import mirrored

_TO_Z = np.array([[1, 1], [1, -1]], dtype=np.float32) / np.float32(2**0.5)
_SPARE, _GRAIN = 1.1, 16  # a processor's vectors hold 16 numbers, so fewer are no quicker


def product_state(problem: Ising) -> list[np.ndarray]:
    """Its own start together with the mirror image of that, or else all spins along the field."""
    count = problem.spins - 1 - problem.is_even
    if problem.start is None:
        return [np.array([[1, 0], [0, 0]], dtype=np.complex64).reshape(2, 2, 1, 1)] * count
    # The even and the odd sum of the spins so far and their mirror image.
    signs = problem.start[1:] * problem.start[0]
    sites = [np.array([[1, sign], [sign, 1]], dtype=np.complex64) / 2**0.5 for sign in signs]
    sites[-1] = sites[-1] * np.array([1, problem.start[0]], dtype=np.int8)
    return [site.reshape(2, 2, 1, 1) for site in sites]


def widened(sites: list[np.ndarray], most: int) -> list[np.ndarray]:
    """The same state, with `most` states of each parity at every cut that has so many."""
    return resized(resized(sites, most, -1)[0], most, -1)[0]


def mirror_image(sites: list[np.ndarray]) -> list[np.ndarray]:
    """The same state from the other end."""
    return resized(sites, max(site.shape[3] for site in sites), -1)[0]


def resized(sites: list[np.ndarray], most: int, cutoff: float) -> tuple[list[np.ndarray], float]:
    """The state from the other end, with room at each cut for the weights above `cutoff`.

    A cut keeps some spare states, and at most `most` of each parity. Also returns its crowding:
    about the weight that the cuts lack room for, judging by the last state that each has.
    """
    generator, centre, done, crowding = np.random.default_rng(0), sites[0], [], 0.0
    for place, following in enumerate(sites[1:]):
        matrices = centre.swapaxes(0, 1).reshape(2, -1, centre.shape[3])
        basis, values, _ = np.linalg.svd(matrices, full_matrices=False)
        weights, whole = values**2 / (values**2).sum(), 2 ** min(place + 1, len(sites) - 1 - place)
        needed = int((weights > cutoff).sum(axis=1).max())
        wanted = most if cutoff < 0 else needed * (2 if needed == weights.shape[1] else _SPARE)
        width = min(_GRAIN * math.ceil(wanted / _GRAIN), most, whole, matrices.shape[1])
        if weights.shape[1] == most < whole:
            crowding += most * float(weights[:, -1].max())
        spare = generator.normal(size=(2, matrices.shape[1], max(width - basis.shape[2], 0)))
        basis = np.linalg.qr(np.dstack([basis[:, :, :width], spare]))[0].astype(np.complex64)
        done.append(basis.reshape(2, 2, -1, width).swapaxes(0, 1))
        centre = (basis.conj().mT @ matrices)[:, None] @ following
    return [mirrored(site) for site in [centre, *done[::-1]]], crowding


def in_z(sites: list[np.ndarray]) -> list[np.ndarray]:
    """A plain tensor [left, up or down, right] for each spin. All but the first are isometries."""
    plain = [_TO_Z.reshape(1, 2, 2)]
    for site in sites:
        spread = np.einsum("pqac,pqz->pazqc", site, _TO_Z[[[0, 1], [1, 0]]])
        plain.append(spread.reshape(2 * site.shape[2], 2, -1))
    first, second = plain[0], plain[1]
    weights, rest = np.linalg.qr(second.reshape(2, -1).T)[::-1]
    return [first @ weights.T, rest.T.reshape(second.shape), *plain[2:], _TO_Z.reshape(2, 2, 1)]


def measure(plain: list[np.ndarray]) -> np.ndarray:
    """<Z_i Z_j> [n, n], from `in_z`."""
    # Layer 0 is the plain overlap of the sites so far, and layer k + 1 has a Z on spin k.
    layers, moments = np.ones((1, 1, 1), dtype=np.complex64), np.zeros((len(plain),) * 2)
    for spin, site in enumerate(plain):
        up, down = (half.conj().T @ layers @ half for half in site.swapaxes(0, 1))
        moments[spin, :spin] = np.trace(up[1:] - down[1:], axis1=1, axis2=2).real
        layers = np.concatenate([up + down, up[:1] - down[:1]])
        norm = np.trace(layers[0]).real
        moments[spin] /= norm
    return (moments + moments.T).clip(-1, 1) + np.eye(len(moments))


def sample(plain: list[np.ndarray], reads: int, generator: np.random.Generator) -> np.ndarray:
    """int8 [reads, n] from `in_z`, one spin after another."""
    left, spins = np.ones((reads, 1), dtype=np.complex64), np.empty((reads, len(plain)), np.int8)
    for place, site in enumerate(plain):
        both = np.tensordot(left, site, 1)
        norms = np.linalg.norm(both, axis=2)
        down = (generator.random(reads) * (norms**2).sum(axis=1) < norms[:, 1] ** 2).astype(int)
        left = both[np.arange(reads), down] / norms[np.arange(reads), down, None]
        spins[:, place] = 1 - 2 * down
    return spins
