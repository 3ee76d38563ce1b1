"""An Ising problem, and what an anneal of it shows. Its energy is sum h s + sum J s s."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.kernels import kernel


@dataclass(frozen=True, eq=False)
class Ising:
    """No bond is listed twice, or joins a spin to itself."""

    bonds: np.ndarray  # int64 [m, 2]
    couplings: np.ndarray  # [m]
    fields: np.ndarray  # [n]
    start: np.ndarray | None = None  # [n] spins of ±1, in place of the ground state of H(0)

    @property
    def spins(self) -> int:
        return len(self.fields)

    @property
    def is_even(self) -> bool:
        """Whether a flip of all spins changes nothing."""
        return self.start is None and not self.fields.any()

    @property
    def has_only_signs(self) -> bool:
        """Whether it could be a state of the game."""
        return self.is_even and bool((self.couplings == np.sign(self.couplings)).all())

    @cached_property
    def matrix(self) -> np.ndarray:
        """Symmetric [n + 1, n + 1]. A field is a coupling to a last spin that stays up."""
        matrix = np.zeros((self.spins + 1, self.spins + 1))
        matrix[tuple(self.bonds.T)], matrix[:-1, -1] = self.couplings, self.fields
        return matrix + matrix.T

    @property
    def strength(self) -> float:
        """Half of the most energy that one flip can take."""
        return float(abs(self.matrix[:-1]).sum(axis=1).max())

    def require_no_start(self, method: str) -> None:
        if self.start is not None:
            raise TangledError(
                f"{method} cannot start from a given state: use schrodinger, noisy or tensor"
            )

    def energies(self, spins: np.ndarray) -> np.ndarray:
        """[N], of configurations [N, n]."""
        return (
            spins[:, self.bonds].prod(axis=2) @ self.couplings.astype(float) + spins @ self.fields
        )

    def parts(self) -> Iterator[tuple[np.ndarray, "Ising"]]:
        """The members and the problem of each group that nonzero couplings connect."""
        label = component_labels(self.spins, self.bonds, (self.couplings != 0)[None].view(np.int8))[
            0
        ]
        for root in np.unique(label):
            members = np.flatnonzero(label == root)
            inside = (self.couplings != 0) & (label[self.bonds[:, 0]] == root)
            bonds = np.searchsorted(members, self.bonds[inside])
            start = None if self.start is None else self.start[members]
            yield members, Ising(bonds, self.couplings[inside], self.fields[members], start)

    def reordered(self, order: np.ndarray) -> "Ising":
        """With the spin `order[k]` in place k."""
        start = None if self.start is None else self.start[order]
        bonds = np.sort(np.argsort(order)[self.bonds])
        return replace(self, bonds=bonds, fields=self.fields[order], start=start)


class Observed(NamedTuple):
    """The spins at the end of an anneal."""

    # [R, n + 1, n + 1]: <Z_i Z_j>, where the last spin stays up and so gives the magnetizations.
    # A sampler gives R independent replicates, and others give one.
    moments: np.ndarray
    tolerance: float  # the numerical error in any of them
    samples: np.ndarray  # int8 [reads, n]

    @classmethod
    def of_samples(cls, samples: np.ndarray, replicates: int, reads: int) -> "Observed":
        """From independent `samples` [N, n], of which it keeps the first `reads`."""
        groups = np.array_split(np.pad(samples, [(0, 0), (0, 1)], constant_values=1), replicates)
        moments = np.array([each.T.astype(float) @ each / len(each) for each in groups])
        return cls(moments, 0.0, samples[:reads].astype(np.int8))

    @classmethod
    def of_parts(cls, members: Sequence[np.ndarray], found: Sequence["Observed"]) -> "Observed":
        """From the members of the `parts`, which evolve apart, and what each showed."""
        spins, pairs = sum(map(len, members)), [*zip(members, found, strict=True)]
        means = np.ones((len(found[0].moments), spins + 1))
        samples = np.empty((len(found[0].samples), spins), dtype=np.int8)
        for places, own in pairs:
            means[:, places], samples[:, places] = own.moments[:, -1, :-1], own.samples
        moments = means[:, :, None] * means[:, None]
        for places, own in pairs:
            moments[:, places[:, None], places] = own.moments[:, :-1, :-1]
        return cls(moments, max(own.tolerance for own in found), samples)


def correlation_error(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """[...]: the distance of correlations [..., n, n] from the `true` ones, as a share of those.

    It is the measure of King et al. (arXiv:2403.00910): Euclidean norms over the pairs i < j.
    """
    pairs = ..., *np.triu_indices(true.shape[-1], 1)
    return np.linalg.norm((found - true)[pairs], axis=-1) / np.linalg.norm(true[pairs], axis=-1)


def configurations(spins: int) -> np.ndarray:
    """int8 [2^n, n]: all spins of ±1. Spin k is -1 where bit k of the row's number is set."""
    return spins_of(np.arange(2**spins), spins)


def spins_of(numbers: np.ndarray, spins: int) -> np.ndarray:
    """int8 [N, n]: the `configurations` with these numbers [N]."""
    return (1 - 2 * (numbers[:, None] >> np.arange(spins) & 1)).astype(np.int8)


@kernel()
def component_labels(vertices: int, endpoints: np.ndarray, couplings: np.ndarray) -> np.ndarray:
    """[N, V]: the lowest vertex that nonzero `couplings` [N, E] connect each vertex to."""
    labels = np.empty((len(couplings), vertices), dtype=np.int64)
    for problem, label in enumerate(labels):
        for vertex in range(vertices):
            label[vertex] = vertex
        for edge in range(len(endpoints)):
            first, second = label[endpoints[edge, 0]], label[endpoints[edge, 1]]
            if couplings[problem, edge] != 0 and first != second:
                for vertex in range(vertices):
                    if label[vertex] == max(first, second):
                        label[vertex] = min(first, second)
    return labels
