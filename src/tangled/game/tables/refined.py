"""Where there is no table: answers that are only as precise as the winner needs, and kept."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

import numpy as np

from tangled.core.arrays import Arrays, joined
from tangled.core.capabilities import Capabilities
from tangled.core.seeding import digest
from tangled.game.adjudicators.contract import Wrapper, clearance
from tangled.game.adjudicators.simulated import score
from tangled.game.notation import COUPLINGS
from tangled.physics.simulator import Correlations, Part, Refinement, Signs, coupled_parts
from tangled.physics.symmetry import automorphisms, gauge_signs

_MOST_AUTOMORPHISMS = 1000  # with fewer than all, fewer parts share an answer
_LEAST_STORED_SPINS = 12  # a smaller part takes less time than the cache
_MARGIN = 2  # errors are estimates, so a score must be so many of them from the boundary


class Refined(Wrapper):
    """Refines a score only while its error reaches across the draw boundary.

    A connected part is simulated as the first member of its class under gauge changes and the
    board's automorphisms. Each step of that is kept in the cache, for all workers and runs.
    """

    @property
    def capabilities(self) -> Capabilities:
        return replace(super().capabilities, refinable=False)

    def __reduce__(self) -> tuple:
        return Refined, (self.inner,)

    @cached_property
    def _images(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each automorphism takes the vertices [A, V], and finds the edges [A, E]."""
        graph = self.board.graph
        vertices = np.array([*islice(automorphisms(graph), _MOST_AUTOMORPHISMS)])
        return vertices, np.argsort([graph.edge_images(each) for each in vertices], axis=1)

    def measure(self, states: np.ndarray, owners: np.ndarray) -> Arrays:
        pairs = zip(states, owners, strict=True)
        return joined([[*self.stages(state, own)][-1] for state, own in pairs])

    def stages(self, state: np.ndarray, owners: np.ndarray) -> Iterator[Arrays]:
        """Ever better measures of one state [E] with its `owners` [2], until one is decisive."""
        vertices, coupling = self.board.vertices, COUPLINGS[state]
        matrix, errors, changes = np.eye(vertices), np.zeros(vertices), np.zeros((vertices,) * 2)
        parts = [*coupled_parts(self.board.graph, coupling)]
        refinements = [self._refinements(part, coupling) for part in parts]
        # A part without an owner adds nothing to the score, so its first answer will do.
        owned = [place for place, part in enumerate(parts) if np.isin(owners, part.members).any()]
        answers = {place: next(each) for place, each in enumerate(refinements)}
        while True:
            for place, answer in answers.items():
                inside = np.ix_(members := parts[place].members, members)
                matrix[inside], errors[members], changes[inside] = answer
            error = float(errors[owners].sum() + np.ptp(changes[owners].sum(axis=1)))
            yield (found := score(Correlations(matrix[None, None], error), owners[None]))
            if clearance(found["scores"], self.board)[0] > _MARGIN * error:
                return
            answers = {place: x for place in owned if (x := next(refinements[place], None))}
            if not answers:
                return

    def _refinements(self, part: Part, coupling: Signs) -> Iterator[Refinement]:
        assert self.simulator is not None
        graph, (vertices, edges) = self.board.graph, self._images
        ends = graph.endpoints()
        moved = (coupling * np.isin(ends[:, 0], part.members))[edges]
        signs = gauge_signs(graph.vertices, ends, moved)
        fixed = moved * signs[:, ends[:, 0]] * signs[:, ends[:, 1]]
        first = np.lexsort(fixed.T)[0]
        (standard,), images = coupled_parts(graph, fixed[first]), vertices[first, part.members]
        places, flips = np.searchsorted(standard.members, images), signs[first, images]
        inside, both = np.ix_(places, places), flips * flips[:, None]
        for found in self.simulator.refinements(standard, partial(self._recall, standard)):
            matrix, errors, changes = found
            yield Refinement(matrix[inside] * both, errors[places], changes[inside] * both)

    def _recall(self, part: Part, step: str, work: Callable[[], np.ndarray]) -> np.ndarray:
        assert self.answers is not None
        name = digest(step, part.bonds.tolist(), part.couplings.tolist()).encode()
        question, spins = np.frombuffer(name, np.uint8)[None], len(part.members)
        found = self.answers.each(question, lambda _: work()[None], spins >= _LEAST_STORED_SPINS)
        return found[0]
