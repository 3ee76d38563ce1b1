"""The Gaussian model, against its plain definition, and the symmetries of what a network sees."""

import numpy as np
import pytest

from tangled import Game, load_board, make_agent
from tangled.arena.episodes import random_openings
from tangled.core.seeding import numbered_keys
from tangled.game.features import gains
from tangled.game.notation import COUPLINGS
from tangled.physics.classical.gaussian import outlook

KEYS = numbered_keys(0, np.arange(12))


def positions(game):
    return random_openings(game, KEYS, np.arange(len(KEYS)) * game.horizon // len(KEYS))


def plain_arcsines(board, couplings, power=1):
    matrix = 0.03 * np.eye(board.vertices)
    for (u, v), coupling in zip(board.edges, couplings, strict=True):
        bond = np.zeros(board.vertices)
        bond[[u, v]] = abs(coupling), coupling
        matrix += np.outer(bond, bond)
    covariance = np.linalg.matrix_power(np.linalg.inv(matrix), power)
    spreads = np.sqrt(np.diag(covariance))
    return np.arcsin((covariance / np.outer(spreads, spreads)).clip(-1, 1))


def plain_gains(game, state):
    """[A], by making each legal move and inverting the matrix again."""

    def lead(states):
        sums = plain_arcsines(game.board, COUPLINGS[game.colors(states)[0]]).sum(axis=1)
        red, blue = np.append(sums, 0)[game.owners(states)[0]]
        return (red - blue) * (1 - 2 * game.player(state[None])[0])

    return np.array(
        [
            lead(game.step(state[None], [action])) - lead(state[None]) if legal else -np.inf
            for action, legal in enumerate(game.legal(state[None])[0])
        ]
    )


@pytest.mark.parametrize("rules", ["fixed", "claim"])
@pytest.mark.parametrize("board", ["p3", "moser", "c20"])
def test_greedy_takes_a_move_within_its_noise_of_the_plain_models_best(board, rules):
    game = Game(board, rules=rules)
    states = positions(game)
    expected = np.array([plain_gains(game, state) for state in states])
    legal = game.legal(states)
    assert np.pi / 2 * gains(game, states)[legal] == pytest.approx(expected[legal], abs=2e-3)
    actions = make_agent(board, "Greedy", rules=rules).act(states, KEYS)
    assert (expected[np.arange(len(states)), actions] > expected.max(axis=1) - 0.052).all()


@pytest.mark.parametrize("power", [1, 2])
def test_a_rank_one_update_gives_what_inverting_again_does(power):
    game = Game("c20")
    colors, board = game.colors(positions(game)), game.board
    owners = np.tile([3, 11], (len(colors), 1))
    found = outlook(20, board.graph.endpoints(), COUPLINGS[colors], colors == 0, owners, powers=2)
    for row, edge in np.argwhere(colors == 0)[::7]:
        for side, coupling in enumerate([-1, 1]):
            couplings = COUPLINGS[colors[row]]
            couplings[edge] = coupling
            rows = 2 / np.pi * plain_arcsines(board, couplings, power)[[3, 11]]
            expected = [*rows.sum(axis=1), *abs(rows).sum(axis=1), rows[0, 11]]
            assert found.after[row, power - 1, edge, side] == pytest.approx(expected, abs=5e-3)


def test_flipping_spins_changes_only_the_signs_of_the_models_correlations():
    game, flips = Game("c20"), np.random.default_rng(0).choice([-1, 1], 20)
    colors, ends = game.colors(positions(game)), game.board.graph.endpoints()
    owners, couplings = np.tile([3, 11], (len(colors), 1)), COUPLINGS[colors]
    found, flipped = (
        outlook(20, ends, each, colors == 0, owners, powers=2)
        for each in (couplings, couplings * flips[ends].prod(axis=1))
    )
    assert flipped.correlations == pytest.approx(found.correlations * np.outer(flips, flips))
    swapped = np.where(
        (flips[ends].prod(axis=1) < 0)[:, None, None], found.after[..., ::-1, :], found.after
    )
    assert flipped.after[..., 2:4] == pytest.approx(swapped[..., 2:4], abs=1e-4)  # the reaches


def test_both_players_see_a_position_alike():
    board = load_board("c20")
    game, swapped = Game(board), Game(load_board(board, red=board.blue, blue=board.red))
    states = positions(game)
    theirs = states.copy()
    swapped.owners(theirs)[:] = game.owners(states)[:, ::-1]
    theirs[:, -1] += 1
    assert (
        game.observe_invariants(states).flat() == swapped.observe_invariants(theirs).flat()
    ).all()
