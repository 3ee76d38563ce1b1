"""Solving a large, sparse, positive definite system, such as a league's."""

import numpy as np
from scipy import linalg, sparse

_LEAST_ROWS, _LEAST_SHARE = 200, 0.02  # a round must be worth its passes over the matrix


class Elimination:
    """Unknowns that few equations share go first, many at once. What is left is solved densely.

    SuperLU orders them alike, but is far slower than LAPACK once that rest has filled in.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        self._rounds = []
        while matrix.shape[0] > _LEAST_ROWS:
            if (gone := _unconnected(matrix)).mean() < _LEAST_SHARE:
                break
            scales, rest = 1 / matrix.diagonal()[gone], matrix[~gone]
            shares = rest[:, gone] @ sparse.diags_array(scales)
            self._rounds.append((gone, scales[:, None], shares))
            matrix = (rest[:, ~gone] - shares @ rest[:, gone].T).tocsr()
        self._factors = linalg.lu_factor(matrix.toarray().T, overwrite_a=True, check_finite=False)

    def solve(self, right: np.ndarray) -> np.ndarray:
        """[K, R], for the right sides [K, R]."""
        parts = []
        for gone, _, shares in self._rounds:
            parts.append(right[gone])
            right = right[~gone] - shares @ parts[-1]
        found = linalg.lu_solve(self._factors, right, check_finite=False)
        for (gone, scales, shares), part in zip(self._rounds[::-1], parts[::-1], strict=True):
            whole = np.empty((len(gone), found.shape[1]))
            whole[gone], whole[~gone] = scales * part - shares.T @ found, found
            found = whole
        return found


def _unconnected(matrix: sparse.csr_array) -> np.ndarray:
    """bool [K]: unknowns of which no two share an equation, those with the fewest first."""
    gone, beside = np.zeros((2, matrix.shape[0]), dtype=bool)
    sizes = np.diff(matrix.indptr)
    for row in np.argsort(sizes, stable=True)[: (sizes <= np.median(sizes)).sum()]:
        if not beside[row]:
            gone[row] = beside[matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]] = True
    return gone
