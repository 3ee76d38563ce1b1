import numpy as np
import plain
import pytest
from hypothesis import given

from tangled import (
    Game,
    adjudicate,
    load_board,
    make_adjudicator,
    make_agent,
    table,
    tournament,
    train,
)
from tangled.game.notation import COUPLINGS
from tangled.physics.simulator import frustrated

PRISM = load_board("prism")
STATES = plain.all_states(PRISM)


def both(parameters):
    """The true and the corrupted winner of every prism state."""
    spoilt = adjudicate(PRISM, STATES, f"corrupt:of=gs,{parameters}").winners
    return table(PRISM, "gs").results, spoilt


@given(plain.small_boards())
def test_a_state_is_frustrated_if_no_spins_satisfy_every_bond(board):
    states = plain.random_states(board, 20)
    expected = [plain.spins_and_energies(board, s)[1].min() > -(s > 1).sum() for s in states]
    assert (
        frustrated(board.vertices, board.graph.endpoints(), COUPLINGS[states]).tolist() == expected
    )


@pytest.mark.parametrize("noise", ["fixed", "fresh"])
@pytest.mark.parametrize("where", ["uniform", "boundary", "frustrated"])
@pytest.mark.parametrize("kind", ["reverse", "draw"])
def test_errors_have_their_kind_their_place_and_their_rate(kind, where, noise):
    true, said = both(f"rate=0.3,kind={kind},where={where},noise={noise}")
    struck, candidates = true != said, (true != 0) | (kind == "draw")
    if where == "frustrated":
        candidates &= frustrated(PRISM.vertices, PRISM.graph.endpoints(), COUPLINGS[STATES])
    assert not struck[~candidates].any()
    assert struck[candidates].mean() == pytest.approx(0.3, abs=0.025)
    assert (abs(true - said)[struck] == (2 if kind == "reverse" else 1)).all()
    assert abs(said[struck].mean()) < 0.06
    distances = abs(abs(table(PRISM, "gs").scores()) - PRISM.epsilon)
    nearness = distances[struck].mean() / distances[candidates].mean()
    assert nearness < 0.5 if where == "boundary" else nearness == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("where", ["uniform", "boundary"])
def test_rates_of_none_and_all(where):
    true, said = both(f"rate=0,where={where}")
    assert (said == true).all()
    assert (both(f"rate=1,where={where}")[1] == -true).all()


def test_a_higher_rate_adds_errors_and_another_seed_moves_them():
    low, high, other = (np.not_equal(*both(p)) for p in ("rate=0.1", "rate=0.2", "rate=0.2,seed=1"))
    assert high[low].all()
    assert other[high].mean() == pytest.approx(0.2, abs=0.03)


def test_two_layers_of_errors_are_independent():
    true = table(PRISM, "gs").results
    twice = table(PRISM, "corrupt:of=(corrupt:of=gs,rate=0.2),rate=0.2").results
    assert (twice != true)[true != 0].mean() == pytest.approx(2 * 0.2 * 0.8, abs=0.02)


@pytest.mark.parametrize("how", ["kind=draw", "where=boundary", "kind=draw,where=frustrated"])
def test_a_fixed_error_is_the_same_in_a_call_a_table_and_a_game(how):
    name, states = (
        f"corrupt:of=(sa:sweeps=4,reads=64),rate=0.4,{how}",
        plain.all_states(load_board("diamond")),
    )
    tabled = table("diamond", name)
    assert adjudicate("diamond", states[::-20], name).scores == pytest.approx(
        tabled.scores()[::-20]
    )
    for rules in ("fixed", "claim"):
        game = Game("diamond", name, rules)
        finished = game.playout(game.initial(len(states)), np.zeros(len(states), np.uint64))
        game.colors(finished)[:], game.owners(finished)[:] = states, (0, 2)
        assert (game.reward(finished) == tabled.results).all()
        assert game.symmetries() == []


def test_fresh_noise_differs_at_each_call_and_follows_its_seed():
    first, second = (
        make_adjudicator(PRISM, "corrupt:of=gs,rate=0.5,noise=fresh") for _ in range(2)
    )
    calls = [
        judge.judge(["222222221"] * 50 + list(STATES[::99])).winners
        for judge in (first, first, second)
    ]
    assert (calls[0] != calls[1]).any()
    assert (calls[0] == calls[2]).all()
    game = Game("p3", "corrupt:rate=0.5,noise=fresh")
    won = game.step(game.step(game.initial(2000), [1] * 2000), [5] * 2000)
    assert abs(game.reward(won).mean()) < 0.1


def test_games_with_fresh_noise_are_the_same_on_any_workers():
    noisy = "corrupt:rate=0.3,noise=fresh"
    alone, shared = (
        tournament("k3", ["Random", f"MCTS[8,{noisy}]"], games=1100, referee=noisy, workers=workers)
        for workers in (1, 2)
    )
    assert list(alone.records()) == list(shared.records())


def test_a_network_finds_its_corrupted_reward_again(tmp_path, small_presets):
    name = "corrupt:of=(sa:sweeps=4),rate=0.5,kind=draw,seed=3"
    train("k3", tmp_path, name, iterations=1)
    restored = make_agent("k3", f"AZ[2,{tmp_path}]").env.adjudicator
    assert restored.identity == make_adjudicator("k3", name).identity


def test_its_label_is_its_spec_and_says_that_it_is_synthetic():
    judge = make_adjudicator("k3", "Corrupt:RATE=0.25,of=(sa:sweeps=64),Where=Boundary")
    assert judge.name == "corrupt:of=(SA:sweeps=64),rate=0.25,where=boundary"
    assert make_adjudicator("k3", judge.name).identity == judge.identity
    assert "synthetic" in judge.description
