"""Molecular graphs of carbon and nitrogen: the rules that they obey, and random changes to them.

A graph is int8 [V, V]. Its diagonal holds each atom's kind, with the unused places last, and the
rest is 1 for a bond. Hydrogens and double bonds follow from these.
"""

import numpy as np

from tangled.core.kernels import kernel

CARBON, PYRIDINE, PYRROLE = 1, 2, 3  # the two nitrogens give one π electron, and two
LEAST_ATOMS, MOST_ATOMS = 8, 14
ADD_VINYL, ADD_AMINO, MAKE_NITROGEN, STOP = range(4)  # the moves on an atom
_STABILITY_RULES = 7
_MOST_TRIES = 2000


@kernel()
def _neighbors(graph: np.ndarray) -> np.ndarray:
    """[atoms]: a bit for each atom that is bonded to this one."""
    size = 0
    while size < len(graph) and graph[size, size]:
        size += 1
    masks = np.zeros(size, dtype=np.int64)
    for first in range(size):
        for second in range(size):
            if first != second and graph[first, second]:
                masks[first] |= 1 << second
    return masks


@kernel()
def _count(mask: int) -> int:
    count = 0
    while mask:
        mask, count = mask & (mask - 1), count + 1
    return count


@kernel()
def _reach(masks: np.ndarray, atoms: int) -> int:
    """`atoms` and their neighbors."""
    reached = atoms
    for atom in range(len(masks)):
        reached |= masks[atom] * (atoms >> atom & 1)
    return reached


@kernel()
def _ring(masks: np.ndarray, first: int, second: int) -> int:
    """The atoms on a shortest way between two atoms that avoids their own bond, or 0."""
    layers, depth = np.zeros(len(masks) + 1, dtype=np.int64), 1
    layers[0], layers[1] = 1 << first, masks[first] & ~(1 << second)
    seen = layers[0] | layers[1]
    while layers[depth] and not seen >> second & 1:
        layers[depth + 1] = _reach(masks, layers[depth]) & ~seen
        seen, depth = seen | layers[depth + 1], depth + 1
    if not seen >> second & 1:
        return 0
    ring = front = 1 << second
    for layer in layers[depth - 1 :: -1]:
        front = _reach(masks, front) & layer
        front &= -front  # one way, where two are as short
        ring |= front
    return ring


@kernel()
def _has_kekule_structure(masks: np.ndarray, atoms: int) -> bool:
    left = [atoms]
    while left:
        atoms = left.pop()
        if not atoms:
            return True
        first = _count((atoms & -atoms) - 1)
        for second in range(first + 1, len(masks)):
            if (masks[first] & atoms) >> second & 1:
                left.append(atoms ^ (1 << first) ^ (1 << second))
    return False


@kernel()
def _rings(masks: np.ndarray) -> np.ndarray:
    """The atoms of each bond's smallest ring, once each."""
    rings, count = np.zeros(2 * len(masks), dtype=np.int64), 0
    for first in range(len(masks)):
        for second in range(first):
            if masks[first] >> second & 1:
                rings[count] = _ring(masks, first, second)
                count += rings[count] != 0 and rings[count] not in rings[:count]
    return rings[:count]


@kernel()
def excess(graph: np.ndarray) -> np.ndarray:
    """How far a graph goes beyond each rule of stability. The first is valence itself."""
    masks, found = _neighbors(graph), np.zeros(1 + _STABILITY_RULES, dtype=np.int64)
    nitrogens = donors = ends = degrees = joined = 0
    for atom, mask in enumerate(masks):
        kind, degree = graph[atom, atom], _count(mask)
        nitrogens, donors = nitrogens | (kind != CARBON) << atom, donors | (kind == PYRROLE) << atom
        ends, degrees = ends + (degree == 1), degrees + degree
        found[0] += degree > 3 - (kind == PYRIDINE)
        found[1] += kind == PYRIDINE and degree < 2  # =NH hydrolyzes
    everything, reached = (1 << len(masks)) - 1, 1
    for _ in masks:
        reached = _reach(masks, reached)
    if found[0] or reached != everything or not _has_kekule_structure(masks, everything ^ donors):
        found[0] = 1
        return found
    rings = _rings(masks)
    found[2] = abs(degrees // 2 - len(masks) + 1 - len(rings))
    for place, ring in enumerate(rings):
        found[2] += not 5 <= _count(ring) <= 7
        found[2] += _count(ring) == 7 and ring & donors != 0  # an azepine is a boat
        for other in rings[:place]:
            found[2] += _count(ring & other) > 2  # a bridge
            found[2] += ring & other != 0 and _count(ring) == _count(other) == 7  # heptalene twists
    for atom, mask in enumerate(masks):
        around = sizes = 0
        for ring in rings:
            around, sizes = around + (ring >> atom & 1), sizes + (ring >> atom & 1) * _count(ring)
        found[2] += around == 3 and not 16 <= sizes <= 19  # a bowl or a saddle
        if nitrogens >> atom & 1:
            joined += _count(mask & nitrogens)
            found[3] += donors >> atom & 1 and mask & nitrogens and not around  # a hydrazine
    found[4] = max(joined // 2 - 1, 0)
    found[5] = max(_count(nitrogens) - (len(masks) + 1) // 2, 0)
    found[6] = max(_count(donors) - 2, 0)
    found[7] = max(ends - 3, 0)
    return found


@kernel()
def _obeys(graph: np.ndarray, allowed: np.ndarray) -> bool:
    return bool((excess(graph) <= allowed).all())


@kernel()
def _size(graph: np.ndarray) -> int:
    return len(_neighbors(graph))


@kernel()
def _bond(graph: np.ndarray, first: int, second: int, value: int) -> None:
    if first != second:
        graph[first, second] = graph[second, first] = value


@kernel()
def _add_atom(graph: np.ndarray, anchor: int, kind: int) -> int:
    new = _size(graph)
    graph[new, new] = kind
    _bond(graph, anchor, new, 1)
    return new


@kernel()
def play_move(graph: np.ndarray, action: int, pairs: np.ndarray) -> bool:
    """Change `graph`, if there is room. The moves on atoms come first, then a bond for `pairs`."""
    atom, move = divmod(action, STOP + 1)
    size = _size(graph)
    if atom >= len(graph):
        first, second = pairs[action - len(graph) * (STOP + 1)]
        possible = second < size and not graph[first, second]
        _bond(graph, first, second, 1)
        return possible
    if move == STOP:
        return atom == 0 and size >= LEAST_ATOMS
    if move == MAKE_NITROGEN:
        possible = graph[atom, atom] == CARBON
        graph[atom, atom] = PYRIDINE
        return possible
    if atom >= size or size + 1 + (move == ADD_VINYL) > len(graph):
        return False
    if move == ADD_AMINO:
        _add_atom(graph, atom, PYRROLE)
    else:
        _add_atom(graph, _add_atom(graph, atom, CARBON), CARBON)
    return True


@kernel()
def legal_moves(graphs: np.ndarray, pairs: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """bool [N, actions]: the moves that add to no `excess` beyond the `allowed` one."""
    legal = np.zeros((len(graphs), graphs.shape[1] * (STOP + 1) + len(pairs)), dtype=np.bool_)
    for row, action in np.ndindex(legal.shape):
        graph = graphs[row].copy()
        legal[row, action] = play_move(graph, action, pairs) and _obeys(graph, allowed)
    return legal


@kernel()
def ring_sizes(graphs: np.ndarray) -> np.ndarray:
    """[N, V, V]: of the smallest ring that a bond between two atoms is in, or would close."""
    sizes = np.zeros_like(graphs)
    for row, graph in enumerate(graphs):
        masks = _neighbors(graph)
        for first in range(len(masks)):
            for second in range(first):
                _bond(sizes[row], first, second, _count(_ring(masks, first, second)))
    return sizes


@kernel()
def _pick(generator: np.random.Generator, count: int) -> int:
    return int(generator.random() * count)


@kernel()
def _pick_atom(generator: np.random.Generator, atoms: int) -> int:
    """One of the bits of `atoms`, or the first atom if there is none."""
    for _ in range(_pick(generator, _count(atoms))):
        atoms &= atoms - 1
    return _count((atoms & -atoms) - 1) if atoms else 0


@kernel()
def _remove_atom(graph: np.ndarray, atom: int) -> None:
    last = _size(graph) - 1
    for other in range(last):
        _bond(graph, atom, other, graph[last, other])
    graph[atom, atom] = graph[last, last]
    for other in range(last + 1):
        graph[last, other] = graph[other, last] = 0


@kernel()
def _edit(graph: np.ndarray, generator: np.random.Generator) -> None:
    """One small change, which may break any rule."""
    masks = _neighbors(graph)
    atom, other = _pick(generator, len(masks)), _pick(generator, len(masks))
    neighbor, kind = _pick_atom(generator, masks[atom]), 1 + _pick(generator, 4) % 3
    edit = _pick(generator, 8)
    if edit == 0:
        graph[atom, atom] = kind
    elif edit == 1:
        graph[atom, atom], graph[other, other] = graph[other, other], graph[atom, atom]
    elif edit == 2:
        _bond(graph, atom, other, 1 - graph[atom, other])
    elif edit == 3:
        _bond(graph, atom, neighbor, 0)
        _bond(graph, atom, other, 1)
    elif edit < 6 and len(masks) < len(graph):
        new = _add_atom(graph, atom, kind)
        if edit == 5:
            _bond(graph, atom, neighbor, 0)
            _bond(graph, new, neighbor, 1)
    elif edit >= 6:
        _bond(graph, neighbor, _pick_atom(generator, masks[atom] ^ 1 << neighbor), 1)
        _remove_atom(graph, atom)


@kernel()
def _fragment(masks: np.ndarray, atoms: int, size: int, generator: np.random.Generator) -> int:
    while _count(atoms) < min(size, len(masks)):
        atoms |= 1 << _pick_atom(generator, _reach(masks, atoms) ^ atoms)
    return atoms


@kernel()
def _cross(graph: np.ndarray, mate: np.ndarray, fixed: int, generator: np.random.Generator) -> None:
    """Join a piece of each, with up to two bonds where they were cut, as in Jensen's algorithm."""
    own, other = _neighbors(graph), _neighbors(mate)
    start = (1 << fixed) - 1 if fixed else 1 << _pick(generator, len(own))
    kept = _fragment(own, start, 1 + _pick(generator, len(own) - 1), generator)
    for atom in range(len(own) - 1, -1, -1):
        if not kept >> atom & 1:
            _remove_atom(graph, atom)
    size = _count(kept)
    if size == len(graph):
        return
    wanted = len(graph) - size - _pick(generator, 3)
    taken = _fragment(other, 1 << _pick(generator, len(other)), wanted, generator)
    atoms, cut = [atom for atom in range(len(other)) if taken >> atom & 1], 0
    for place, atom in enumerate(atoms):
        cut |= (other[atom] & ~taken != 0) << size + place
        for second, neighbor in enumerate(atoms):
            graph[size + place, size + second] = mate[atom, neighbor]
    for _ in range(1 + _pick(generator, 2)):
        _bond(graph, _pick(generator, size), _pick_atom(generator, cut), 1)


@kernel()
def _holds(graph: np.ndarray, scaffold: np.ndarray) -> bool:
    """Whether the first atoms are those of `scaffold`, with nitrogen for any of its carbons."""
    for first, second in np.ndindex(scaffold.shape):
        wanted, found = scaffold[first, second], graph[first, second]
        if wanted and found != wanted and (wanted, found) != (CARBON, PYRIDINE):
            return False
    return True


@kernel()
def offspring(
    parents: np.ndarray,
    mates: np.ndarray,
    crossed: bool,
    scaffold: np.ndarray,
    allowed: np.ndarray,
    generator: np.random.Generator,
) -> np.ndarray:
    """[N, V, V]: each parent `crossed` with its mate, or else changed by up to three edits."""
    children = parents.copy()
    for row in range(len(parents)):
        for _ in range(_MOST_TRIES):
            child = parents[row].copy()
            if crossed:
                _cross(child, mates[row], len(scaffold), generator)
            else:
                for _ in range(1 + _pick(generator, 3)):
                    _edit(child, generator)
            fits = _size(child) >= LEAST_ATOMS and _holds(child, scaffold)
            if fits and _obeys(child, allowed) and (child != parents[row]).any():
                children[row] = child
                break
    return children
