"""A Gaussian process on fingerprints, with the Tanimoto kernel."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

_NOISE = 0.01  # as a share of the variance


def tanimoto(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[N, M], for fingerprints [N, F] and [M, F]."""
    shared = first @ second.T
    return shared / ((first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - shared)


def posterior_draws(
    known: np.ndarray, outputs: np.ndarray, asked: np.ndarray, normals: np.ndarray
) -> np.ndarray:
    """[S, M, K] at the fingerprints `asked` [M, F], from standard `normals` [S, K].

    `known` [N, F] have the `outputs` [N, K]. All outputs share the kernel, and their covariance
    is that of the greatest likelihood.
    """
    factor = cholesky(tanimoto(known, known) + _NOISE * np.eye(len(known)), lower=True)
    mean = outputs.mean(axis=0)
    weights = cho_solve((factor, True), outputs - mean)
    variances, axes = np.linalg.eigh((outputs - mean).T @ weights / len(known))
    errors = normals * np.sqrt(variances.clip(min=0)) @ (axes * np.sign(axes.sum(axis=0))).T
    alike = tanimoto(known, asked)
    explained = (solve_triangular(factor, alike, lower=True) ** 2).sum(axis=0)
    return mean + alike.T @ weights + np.sqrt(1 - explained.clip(max=1))[:, None] * errors[:, None]
