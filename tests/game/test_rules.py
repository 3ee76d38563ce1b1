import numpy as np
import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, chisquare

from tangled import Game, TangledError, adjudicate, load_board
from tangled.arena.episodes import play
from tangled.core.protocols import Env
from tangled.core.seeding import numbered_keys
from tangled.search.agents import RandomAgent

KEYS = numbered_keys(0, np.arange(6000))


def positions_by_ply(game):
    plies = [game.initial(1)]
    while not game.done(plies[-1]).all():
        rows, actions = np.nonzero(game.legal(plies[-1]))
        plies.append(np.unique(game.step(plies[-1][rows], actions), axis=0))
    return plies


def test_the_blogs_game_on_p3_has_87_positions_up_to_the_mirror():
    game = Game("p3", "se", "claim")
    (mirror,) = game.symmetries()
    distinct = []
    for states in positions_by_ply(game):
        images = mirror(states, np.zeros((len(states), game.actions)))[0]
        pairs = zip(states.tolist(), images.tolist(), strict=True)
        distinct.append(np.array(sorted({tuple(min(pair)) for pair in pairs}), dtype=np.int16))
    assert [len(states) for states in distinct] == [1, 5, 21, 33, 27]
    assert np.bincount(game.reward(distinct[-1]) + 1).tolist() == [7, 13, 7]


@given(plain.small_boards(most_edges=5), st.sampled_from(["fixed", "claim"]))
def test_legal_moves_follow_the_written_rules(board, rules):
    game = Game(board, rules=rules)
    plies, names = positions_by_ply(game), game.move_names()
    assert len(plies) - 1 == len(board.edges) + 2 * (rules == "claim")
    for ply, states in enumerate(plies):
        assert (game.player(states) == ply % 2).all()
        assert len(set(game.key(states))) == len(states)
        states = states[:: len(states) // 60 + 1]
        for colors, owners, legal in zip(
            game.colors(states), game.owners(states), game.legal(states), strict=True
        ):
            free, unclaimed = np.flatnonzero(colors == 0), owners[ply % 2] < 0
            expected = {f"V{v}" for v in range(board.vertices) if unclaimed and v not in owners}
            if not (unclaimed and len(free) == 1):
                expected |= {f"E{edge}{color}" for edge in free for color in "ZGP"}
            assert {names[action] for action in np.flatnonzero(legal)} == expected


def test_the_blogs_encoding():
    game = Game("p3", rules="claim")
    state = game.initial(1)
    for move in ("V2", "V0", "E0Z"):
        state = game.step(state, [game.move_names().index(move)])
    assert game.actions == 9
    assert game.encode(state).tolist() == [[-1, 0, 1, 1, 0, 0, 0, 0, 0]]


def test_claimed_vertices_are_scored_as_owners():
    game = Game("prism", "se", "claim")
    played = play(game, [RandomAgent(game)] * 2, KEYS[:30])
    finals = played.states[:, -1]
    for colors, (red, blue), reward in zip(
        game.colors(finals), game.owners(finals), played.rewards, strict=True
    ):
        assert adjudicate(load_board("prism", red=red, blue=blue), colors).winners[0] == reward


def test_an_all_gray_game_ends_in_a_draw():
    game = Game("k3", "se")
    state = game.initial(1)
    for action in (0, 3, 6):
        assert not game.done(state)[0]
        state = game.step(state, [action])
    assert game.done(state)[0]
    assert game.reward(state)[0] == 0


@pytest.mark.parametrize(("board", "rules"), [("k3", "fixed"), ("k3", "claim"), ("c20", "fixed")])
def test_an_unfinished_game_is_not_judged(board, rules):
    game = Game(board, "ground", rules)
    with pytest.raises(TangledError, match="unfinished"):
        game.reward(game.initial(1))


@pytest.mark.parametrize("action", [-1, 1, 9])
def test_an_illegal_step_is_refused(action):
    game = Game("k3")
    with pytest.raises(TangledError, match="not legal"):
        game.step(game.step(game.initial(1), [0]), [action])


@pytest.mark.parametrize("rules", ["fixed", "claim"])
def test_the_fused_playout_is_random_play(rules):
    game = Game("k3", rules=rules)
    starts = game.step(game.initial(len(KEYS)), np.full(len(KEYS), 1))
    ends = [game.playout(starts, KEYS), Env.playout(game, starts, KEYS)]
    kinds = np.unique(np.concatenate(ends), axis=0, return_inverse=True)[1].reshape(2, -1)
    counts = [np.bincount(row, minlength=kinds.max() + 1) for row in kinds]
    assert chi2_contingency(counts).pvalue > 1e-3


def test_the_fused_playout_colors_far_edges_independently():
    game = Game("c60")
    colors = game.colors(game.playout(game.initial(len(KEYS)), KEYS)) - 1
    for edges in ([0, 16, 32], [14, 15, 16], [87, 88, 89]):
        assert chisquare(np.bincount(colors[:, edges] @ [9, 3, 1], minlength=27)).pvalue > 1e-3


@pytest.mark.parametrize(
    ("board", "rules", "count"),
    [
        ("barbell", "fixed", 0),
        ("moser", "fixed", 0),
        ("diamond", "fixed", 1),
        ("prism", "claim", 11),
        ("c60", "claim", 119),
        ("c60-snowdrop", "claim", 23),
    ],
)
def test_symmetries_keep_legal_moves_and_rewards(board, rules, count):
    game = Game(board, "ground", rules)
    played = play(game, [RandomAgent(game)] * 2, KEYS[:20])
    middle, finals, symmetries = played.states[:, 2], played.states[:, -1], game.symmetries()
    assert len(symmetries) == count
    for symmetry in symmetries[:12]:
        images, moves = symmetry(middle, game.legal(middle))
        assert (game.legal(images) == moves).all()
        assert (game.reward(symmetry(finals, moves)[0]) == played.rewards).all()
