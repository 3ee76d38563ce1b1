"""Where an atom can go: sites around an anchor, in internal coordinates.

A site has a distance from the anchor, an angle to the anchor's nearest neighbor, and a dihedral
angle to the next one off that line (Simm, Pinsler and Hernández-Lobato, 2020). So sites turn and
move with the molecule.
"""

import numpy as np

_ANGLES, _DIHEDRALS = (60, 90, 105, 120, 150), (0, 60, 90, 120, 180, 240, 270, 300)
DIRECTIONS = np.array([(180, 0), *((a, d) for a in _ANGLES for d in _DIHEDRALS)])  # degrees
_TILTS, _TURNS = np.radians(DIRECTIONS).T
_UNITS = np.stack(
    [np.cos(_TILTS), np.sin(_TILTS) * np.cos(_TURNS), np.sin(_TILTS) * np.sin(_TURNS)], axis=1
)
_SAME, _OFF_LINE = 1e-3, 0.05  # Å


def sites(
    positions: np.ndarray, placed: np.ndarray, anchors: np.ndarray, distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Places [N, D, 3] at `distances` [N] from the atoms `anchors` [N], and a mask [N, D].

    `positions` is [N, V, 3] and `placed` bool [N, V]. The mask leaves out copies: around a lone
    atom all sites are alike, and around a straight molecule all dihedral angles.
    """
    centers = positions[np.arange(len(anchors)), anchors]
    offsets = positions - centers[:, None]
    reaches = np.linalg.norm(offsets, axis=2)
    others = placed & (reaches > _SAME)
    axes = _toward_nearest(offsets, reaches, others, np.array([-1.0, 0, 0]))
    across = offsets - (offsets @ axes[:, :, None]) * axes[:, None]
    off_line = others & (np.linalg.norm(across, axis=2) > _OFF_LINE)
    any_side = np.cross(np.eye(3)[2 - abs(axes[:, ::-1]).argmin(axis=1)], axes)
    sides = _toward_nearest(across, reaches, off_line, any_side)
    frames = np.stack([axes, sides, np.cross(axes, sides)], axis=1)
    distinct = off_line.any(axis=1)[:, None] | others.any(axis=1)[:, None] & (_TURNS == 0)
    distinct[:, 0] = True
    return centers[:, None] + distances[:, None, None] * (_UNITS @ frames), distinct


def _toward_nearest(
    vectors: np.ndarray, reaches: np.ndarray, among: np.ndarray, otherwise: np.ndarray
) -> np.ndarray:
    """Unit vectors [N, 3]: of `vectors` [N, V, 3], the first whose reach is least."""
    reaches = np.where(among, reaches, np.inf)
    nearest = (reaches <= reaches.min(axis=1, keepdims=True) + _SAME).argmax(axis=1)
    found = np.where(
        among.any(axis=1, keepdims=True), vectors[np.arange(len(among)), nearest], otherwise
    )
    return found / np.linalg.norm(found, axis=1, keepdims=True)
