from functools import reduce
from pathlib import Path

import circuit_game
import numpy as np
import pytest
from my_game import Arrows, approx, truth

from tangled import TangledError, game_experiment, load_run, make_agent, tournament
from tangled.core.seeding import numbered_keys

TINY = {"games": 12, "iterations": 1, "settings": {"width": 8, "blocks": 1, "games": 16}}
KEYS = numbered_keys(0, np.arange(30))


@pytest.mark.slow
def test_it_goes_through_training_the_tournament_and_the_report(tmp_path):
    options = {"games": 600, "iterations": 4, "settings": {"width": 16, "blocks": 1, "games": 256}}
    found = game_experiment(Arrows, truth, approx, tmp_path, **options)
    assert [gap.kind for gap in found.gaps if gap.head_to_head.low > 0] == ["MCTS[10]", "AZ[10]"]
    assert found.finding[:40] in found.report.read_text(encoding="utf-8")
    assert load_run(tmp_path).figures().keys() == {"ratings", "gaps", "controls", "curves"}


@pytest.mark.slow
def test_its_trained_networks_come_back_and_play_on(tmp_path):
    found = game_experiment(Arrows, truth, approx, tmp_path, seeds=2, **TINY)
    assert [control.differs for control in found.controls] == ["training", "search", "both"]
    folder, states = found.training["truth"].folder, Arrows().initial(1)
    agents = [make_agent(Arrows, f"AZ[2,{folder}]")]
    agents += [found.agent("AZ[2,truth]", seed) for seed in (0, 1)]
    by_folder, first, second = (agent.evaluator.evaluate(states, None).priors for agent in agents)
    assert (by_folder == first).all() and (first != second).any()
    played = tournament(Arrows, [f"AZ[2,{folder}]", "Random"], games=10, referee="truth")
    assert played.matches[0].games == 10
    with pytest.raises(TangledError, match="another game"):
        make_agent(circuit_game.Circuit, f"AZ[2,{folder}]")


def test_the_command_line_takes_it_by_name(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    game, agents = "examples.my_game:Arrows", ["MCTS[20,truth]", "MCTS[20,approx]"]
    common = ["--games", 200, "--workers", 1, "--json"]
    (gap,) = cli("experiment", game, "--out", tmp_path, *common, "--agents", *agents).json["gaps"]
    (match,) = cli("tournament", game, *agents, *common).json["matches"]
    assert gap["head_to_head"]["wins"] == match["wins"] > match["losses"]


def test_a_real_reward_wins_beyond_the_games_epsilon():
    class Close(Arrows):
        epsilon = 1.0

    played = tournament(Close, ["Random", "Random"], games=60, referee=truth)
    finals = np.concatenate([games.final_states for games in played.seatings])
    expected = np.where(abs(truth(finals)) > 1, np.sign(truth(finals)), 0)
    assert np.concatenate([g.rewards for g in played.seatings]).tolist() == expected.tolist()
    assert set(expected) == {-1, 0, 1}


def test_a_reward_that_is_no_number_is_refused(tmp_path):
    with pytest.raises(TangledError, match="finite number"):
        game_experiment(
            Arrows, lambda states: np.full(len(states), np.nan), approx, tmp_path, **TINY
        )


def test_the_circuits_truth_is_the_product_of_its_gates():
    game = circuit_game.Circuit()
    states = game.playout(game.initial(len(KEYS)), KEYS)
    for state, found in zip(states, circuit_game.truth(states), strict=True):
        amplitudes = np.eye(64)[0]
        for gates, choice, qubit in zip(
            circuit_game.GATES, state, circuit_game.BRICKS, strict=True
        ):
            factors = np.eye(2**qubit), gates[choice - 1], np.eye(2 ** (4 - qubit))
            amplitudes = reduce(np.kron, factors) @ amplitudes
        chances = abs(amplitudes) ** 2
        assert found == pytest.approx(chances[32:].sum() - chances[1::2].sum())
    assert circuit_game.lead(states, bond=8) == pytest.approx(circuit_game.truth(states))
    assert abs(circuit_game.approx(states) - circuit_game.truth(states)).max() > 0.05
