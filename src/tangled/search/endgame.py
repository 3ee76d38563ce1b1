"""The last few moves of a two-player game, by minimax over the scores of its final states."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from tangled.core.protocols import Agent, Env, Scores
from tangled.core.seeding import choose, fresh_noise
from tangled.core.workers import slices

_GAMES_AT_ONCE = 64
# The prior on scores. Two final states that differ in d places have the correlation _LIKENESS^d.
_LIKENESS, _SHARED_VARIANCE, _PRIOR_VARIANCE, _PRIOR_WEIGHT = 0.75, 4.0, 4.0, 2.0
_SURE, _LEAST_CALLS = 0.99, 6
_MARGIN = 1e-3  # the worth of a higher score, among equal chances to win


class _Graph:
    """Every position that can follow `root`, in layers. All its games must have one length."""

    def __init__(self, env: Env, root: np.ndarray) -> None:
        states, self.actions = root[None], np.flatnonzero(env.legal(root[None])[0])
        # For each layer: the mover's sign, each position's first move, and where each move leads.
        self._layers: list[tuple[int, np.ndarray, np.ndarray]] = []
        while not env.done(states[:1])[0]:
            parents, actions = np.nonzero(env.legal(states))
            after = env.step(states[parents], actions)
            _, kept, targets = np.unique(env.key(after), return_index=True, return_inverse=True)
            starts = np.searchsorted(parents, np.arange(len(states) + 1))
            self._layers.append((1 - 2 * int(env.player(states[:1])[0]), starts, targets))
            states = after[kept]
        self.finals = states

    def minimax(self, values: np.ndarray) -> tuple[np.ndarray, int]:
        """From `values` [F] of the final states: those of the root's moves for its mover, and the
        final state that best play reaches."""
        moves = []
        for sign, starts, targets in reversed(self._layers):
            moves.append(sign * values[targets])
            values = sign * np.maximum.reduceat(moves[-1], starts[:-1])
        place = 0
        for (_, starts, targets), own in zip(self._layers, reversed(moves), strict=True):
            place = targets[starts[place] + own[starts[place] : starts[place + 1]].argmax()]
        return moves[-1], int(place)


class _BestFirst:
    """Best-first minimax (Korf and Chickering 1996): ask about the best line's end, and repeat.

    A Gaussian process estimates the other scores from those that are known, since final states that
    differ in few edges tend to score alike.
    """

    def __init__(self, env: Env, scores: Scores, root: np.ndarray, calls: int) -> None:
        self.graph, self._boundary, self._calls_left = _Graph(env, root), scores.boundary, calls
        finals = self.graph.finals
        self._classes, self._coefficients = scores.classes(finals)
        self._varying = finals[:, (finals != finals[0]).any(axis=0)]
        self._means, self._known = np.zeros(len(finals)), np.zeros(len(finals), dtype=bool)
        self._variances = np.full(len(finals), 1 + _SHARED_VARIANCE)
        self._factors = np.empty((0, len(finals)))  # of the covariance that answers have explained
        self._surprise = _PRIOR_WEIGHT * _PRIOR_VARIANCE  # the sum of squared, scaled residuals
        self._look()

    def learn(self, terms: np.ndarray) -> None:
        """Take the answer on the final state `wanted`, for every member of its class."""
        members = np.flatnonzero(self._classes == self._classes[self.wanted])
        for member, score in zip(members, self._coefficients[members] @ terms, strict=True):
            distances = (self._varying != self._varying[member]).sum(axis=1)
            prior = _SHARED_VARIANCE + _LIKENESS**distances
            covariances = prior - (self._factors[:, member, None] * self._factors).sum(axis=0)
            spread = np.sqrt(covariances[member])
            factor, residual = covariances / spread, (score - self._means[member]) / spread
            self._means += np.where(self._known, 0, residual * factor)
            self._means[member], self._known[member] = score, True
            self._variances -= factor**2
            self._factors = np.vstack([self._factors, factor])
            self._surprise += residual**2
        self._calls_left -= 1
        self._look()

    def _look(self) -> None:
        means, answers = self._means, len(self._factors)
        scale = self._surprise / (_PRIOR_WEIGHT + answers)
        spreads = np.sqrt(np.where(self._known, 1e-30, scale * self._variances.clip(1e-9)))
        results = ndtr((means - self._boundary) / spreads) - ndtr(
            (-means - self._boundary) / spreads
        )
        self.move_values, self.wanted = self.graph.minimax(
            results + _MARGIN * means / (9 + abs(means))
        )
        sure = answers >= _LEAST_CALLS and abs(results[self.wanted]) > _SURE
        self.finished = bool(self._known[self.wanted]) or sure or not self._calls_left


@dataclass(frozen=True)
class EndgameAgent:
    """Plays as `earlier` does, until a state is `in_endgame`.

    It then asks for every final state's score or, with a number of `calls`, for at most so many.
    """

    env: Env
    earlier: Agent
    scores: Scores
    in_endgame: Callable[[np.ndarray], np.ndarray]
    calls: int | None = None

    def act(self, states: np.ndarray, keys: np.ndarray) -> np.ndarray:
        actions, late = np.empty(len(states), dtype=np.int64), self.in_endgame(states)
        if not late.all():
            actions[~late] = self.earlier.act(states[~late], keys[~late])
        if late.any():
            roots, copies = np.unique(states[late], axis=0, return_inverse=True)
            search = self._solve if self.calls is None else self._search
            with fresh_noise(keys):
                found = [
                    row for p in slices(len(roots), _GAMES_AT_ONCE) for row in search(roots[p])
                ]
            actions[late] = choose(np.array(found)[copies], keys[late])
        return actions

    def probabilities(self, states: np.ndarray) -> None:
        """They are not known."""

    def _best(self, graph: _Graph, move_values: np.ndarray) -> np.ndarray:
        """bool [A]."""
        best = graph.actions[move_values == move_values.max()]
        return np.isin(np.arange(self.env.actions), best)

    def _solve(self, roots: np.ndarray) -> list[np.ndarray]:
        found = []
        for graph in (_Graph(self.env, root) for root in roots):
            scores = (self.scores.terms(graph.finals) * self.scores.classes(graph.finals)[1]).sum(1)
            found.append(self._best(graph, graph.minimax(scores)[0]))
        return found

    def _search(self, roots: np.ndarray) -> list[np.ndarray]:
        """The games go in lockstep, so that they share their calls."""
        searches = [_BestFirst(self.env, self.scores, root, self.calls or 0) for root in roots]
        while going := [each for each in searches if not each.finished]:
            terms = self.scores.terms(np.array([each.graph.finals[each.wanted] for each in going]))
            for each, own in zip(going, terms, strict=True):
                each.learn(own)
        return [self._best(each.graph, each.move_values) for each in searches]
