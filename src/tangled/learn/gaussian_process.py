"""A Gaussian process on fingerprints, with the Tanimoto kernel."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

_NOISE = 0.01  # as a share of the variance


def tanimoto(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[N, M], for fingerprints [N, F] and [M, F]."""
    shared = first @ second.T
    return shared / ((first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - shared)


class Posterior:
    """The fingerprints `known` [N, F] have the `outputs` [N, K].

    All outputs share the kernel, and their covariance is that of the greatest likelihood. Each
    draw comes from one row of the standard `normals` [S, K].
    """

    def __init__(self, known: np.ndarray, outputs: np.ndarray, normals: np.ndarray) -> None:
        self._known, self._mean = known, outputs.mean(axis=0)
        self._factor = cholesky(tanimoto(known, known) + _NOISE * np.eye(len(known)), lower=True)
        self._weights = cho_solve((self._factor, True), outputs - self._mean)
        variances, axes = np.linalg.eigh((outputs - self._mean).T @ self._weights / len(known))
        axes = axes * np.sign(axes.sum(axis=0))
        self._errors = normals * np.sqrt(variances.clip(min=0)) @ axes.T

    def draws(self, asked: np.ndarray) -> np.ndarray:
        """[S, M, K] at the fingerprints `asked` [M, F]."""
        alike = tanimoto(self._known, asked)
        explained = (solve_triangular(self._factor, alike, lower=True) ** 2).sum(axis=0)
        doubts = np.sqrt(1 - explained.clip(max=1))[:, None]
        return self._mean + alike.T @ self._weights + doubts * self._errors[:, None]
