"""Sweeps of the time-dependent variational principle over a matrix product state.

This is the one-site scheme of Haegeman, Lubich, Oseledets, Vandereycken and Verstraete (2016). The
same sweep runs on NumPy's arrays and on torch's.

The state is even under a global flip. So the states on either side of a cut have a parity, and a
site is complex64 [left parity, right parity, left state, right state]. Its spin lies along the
field where the two parities are equal. The first and the last spin have no site: each is the whole
basis of its side.

A side is [parity that it acts on, 2 + r, b, b]: operators on all spins to one side of a cut. The
field's energy and the bonds' come first, and keep the parity. The channels after them flip it.
"""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from tangled.physics.tensor.hamiltonians import Terms, on_cpu, on_torch
from tangled.physics.tensor.lanczos import Krylov, Operator, Solver
from tangled.physics.tensor.line import Links

Array = Any
Angles = tuple[float, float]  # by which the field and the bonds turn a spin


class Sweeper:
    """A state whose centre is at one end of the line. Each sweep takes it to the other end.

    `sites` start at the centre, and all others are isometries from their right.
    """

    def __init__(
        self, sites: list[np.ndarray], links: list[Links], device: str, helper: Executor | None
    ) -> None:
        self._xp: Any = np
        self._hamiltonian: Any = partial(on_cpu, helper)
        if device != "cpu":
            import torch

            self._xp, self._hamiltonian = torch, on_torch
        self._device, self._links = device, links
        self._along = self._array([[1, -1], [-1, 1]])[:, :, None, None]  # X
        self._sites = [self._array(np.array(site, order="C")) for site in sites]
        self._ahead = [self._end(links[-1].mirrored())]
        for site, own in zip(self._sites[:0:-1], links[-2::-1], strict=False):
            self._ahead.append(self._grown(self._ahead[-1], own.mirrored(), mirrored(site)))

    @property
    def sites(self) -> list[np.ndarray]:
        return [np.asarray(self._xp.asarray(site, device="cpu")) for site in self._sites]

    def advance(self, angles: Angles, error: float) -> None:
        """One step in time. `error` is that of each exponential."""
        krylov = Krylov(self._xp, self._device, error)
        self._sweep(angles, partial(krylov.evolved, 1.0), partial(krylov.evolved, -1.0))

    def relax(self, rates: Angles, error: float) -> None:
        """Lower the energy: one sweep of the density-matrix renormalization group."""
        self._sweep(rates, Krylov(self._xp, self._device, error).lowest, None)

    def _sweep(self, angles: Angles, forward: Solver, backward: Solver | None) -> None:
        centre, done, is_due = self._sites[0], [], True
        behind = [self._end(self._links[0])]
        for links, following in zip(self._links[1:], [*self._sites[1:], None], strict=False):
            ahead, (rows, width) = self._ahead.pop(), centre.shape[2:]
            # The cut after a site belongs to both of its neighbors, so it evolves backward once.
            # Where it is as large as one of them, that would only undo the neighbor's own step.
            is_whole = is_due and backward and following is not None and 2 * rows <= width
            if is_due and not is_whole:
                centre = forward(self._at_site(behind[-1], links, ahead, angles), centre)
            if following is None:
                break
            basis, cut = self._xp.linalg.qr(centre.swapaxes(0, 1).reshape(2, 2 * rows, width))
            done.append(basis.reshape(2, 2, rows, -1).swapaxes(0, 1))
            behind.append(self._grown(behind[-1], links, done[-1]))
            cut, is_due = cut[:, None], is_whole or not backward or width < 2 * following.shape[3]
            if backward and is_due and not is_whole:
                cut = backward(self._at_cut(behind[-1], ahead, angles), cut)
            centre = cut @ following
        self._sites, self._ahead = [mirrored(site) for site in [centre, *done[::-1]]], behind
        self._links = [own.mirrored() for own in self._links[::-1]]

    def _array(self, values: Any) -> Array:
        return self._xp.asarray(values, dtype=self._xp.complex64, device=self._device)

    def _end(self, links: Links) -> Array:
        both = [[sign * links.driven, 0, *links.opening] for sign in (-1, 1)]
        return self._array(both)[:, :, None, None]

    def _grown(self, side: Array, links: Links, site: Array) -> Array:
        """With one more site, which is an isometry from its left."""
        xp, (rows, width) = self._xp, site.shape[2:]
        bra = site.conj().mT
        sums = self._array(links.behind[1:, 2:]) @ side[:, 2:].reshape(2, -1, rows * rows)
        sums = sums.reshape(2, -1, rows, rows)
        # From even states to odd ones. The way back is the adjoint.
        passing = (xp.flip(bra[:, 1:], (0,)) @ (sums[:, 1:] @ site[:, :1])).sum(0)
        own = (bra[:, 1:] @ site[:, :1]).sum(0)
        channels = self._array(links.ahead[1:, 2:].T) @ xp.concatenate([own, passing]).reshape(
            -1, width * width
        )
        channels = channels.reshape(-1, width, width)
        images = side[:, None, :2] @ site[:, :, None]
        images[:, :, 0] -= links.driven * self._along * site
        images[:, :, 1] += xp.flip(sums[:, :1] @ site, (0,))
        energies = (bra[:, :, None] @ images).sum(0)
        # Rounding would grow with the energy of all these sites, which changes only a phase.
        energies -= energies[:1, :, :1, :1].real * xp.eye(
            width, dtype=xp.complex64, device=self._device
        )
        found = xp.empty(
            (2, 2 + len(channels), width, width), dtype=xp.complex64, device=self._device
        )
        found[:, :2], found[0, 2:], found[1, 2:] = energies, channels, channels.conj().mT
        return found

    def _at_site(self, left: Array, links: Links, right: Array, angles: Angles) -> Operator:
        behind, ahead = angles[1] * links.behind, links.ahead.copy()
        ahead[1] *= angles[1]
        behind[0, :2] = ahead[0, :2] = angles
        return self._hamiltonian(Terms(behind, left), Terms(ahead, right), angles[0] * links.driven)

    def _at_cut(self, left: Array, right: Array, angles: Angles) -> Operator:
        ahead = np.eye(left.shape[1])
        behind, ahead[1] = angles[1] * ahead, 0
        behind[0, :2], behind[1] = angles, 0
        ahead[0] = behind[0]
        return self._hamiltonian(Terms(behind, left), Terms(ahead, right), 0.0)


def mirrored(site: Array) -> Array:
    """As it is seen from the other end of the line."""
    return site.swapaxes(0, 1).mT
