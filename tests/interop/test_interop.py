"""Each adapter against its own ecosystem's checks, and against the author's real packages."""

import json
import pickle
import random

import gymnasium
import maskable_ppo
import numpy as np
import openspiel_alpha_beta
import pyspiel
import pytest
import snowdrop_tangled_game_engine as engine
from gymnasium.utils.env_checker import check_env
from my_task import Wire
from pettingzoo.test import api_test, seed_test

import tangled
import tangled.interop.gymnasium
import tangled.interop.openspiel
from tangled import TangledError
from tangled.interop import pettingzoo, snowdrop

pytestmark = pytest.mark.slow

RANDOM_AGENT = "snowdrop_tangled_agents:RandomRandyAgent"


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # its advice on names and masks
@pytest.mark.parametrize("options", [{}, {"board": "k3", "rules": "claim"}])
def test_pettingzoo_accepts_the_game(options):
    api_test(pettingzoo.env(**options, render_mode="ansi"), num_cycles=100)
    seed_test(lambda: pettingzoo.env(**options))


@pytest.mark.parametrize(("board", "state"), [("barbell", "3223232"), ("p3", "32")])
def test_both_pettingzoo_agents_get_the_result_once(board, state):
    env, totals = pettingzoo.env(board), {"red": 0, "blue": 0}
    env.reset()
    actions = [3 * edge + int(color) - 1 for edge, color in enumerate(state)]
    for agent in env.agent_iter():
        _, reward, over, _, _ = env.last()
        totals[agent] += reward
        env.step(None if over else actions.pop(0))
    (winner,) = tangled.adjudicate(board, state).winners
    assert winner != 0
    assert totals == {"red": winner, "blue": -winner}
    env.reset()
    env.step(0)
    env.step(1)  # the same edge again
    assert env.rewards == {"red": 1, "blue": -1}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Game", {"opponent": "MCTS[10,SE]"}),
        ("Game", {"board": "k3", "rules": "claim", "seat": "blue"}),
        ("Spins", {"board": "diamond"}),
        ("Molecule", {"formula": "H2O"}),
        ("Task", {"task": Wire}),
    ],
)
def test_gymnasium_accepts_each_environment(name, options):
    env = gymnasium.make(f"tangled/{name}-v0", **options)
    check_env(env.unwrapped)
    (_, info), done = env.reset(seed=1), False
    env.action_space.seed(0)
    while not done:
        _, reward, done, _, info = env.step(env.action_space.sample(info["action_mask"]))
    assert "illegal" not in info
    assert abs(reward) == pytest.approx(abs(env.unwrapped.task.reward(info["state"][None])[0]))


@pytest.mark.parametrize("seat", ["red", "blue"])
def test_a_gymnasium_reward_is_for_the_learners_seat(seat):
    env, rewards = tangled.interop.gymnasium.env("diamond", "Perfect[SE]", seat), []
    for seed in range(30):
        (_, info), done = env.reset(seed=seed), False
        while not done:
            action = env.np_random.choice(np.flatnonzero(info["action_mask"]))
            _, reward, done, _, info = env.step(action)
        rewards.append(reward)
    assert set(rewards) == {-1, 0}


def test_maskable_ppo_learns_to_beat_random():
    counts = maskable_ppo.main("diamond", steps=6000, games=300)
    assert counts[1] > 150 > 10 * counts[-1]


@pytest.mark.parametrize("name", ["tangled(board=prism)", "tangled(board=k3,rules=claim)"])
def test_openspiel_accepts_the_game(name):
    game = pyspiel.load_game(name)
    pyspiel.random_sim_test(game, num_sims=5, serialize=True, verbose=False)
    state = game.new_initial_state().child(4)
    assert str(pickle.loads(pickle.dumps(state))) == str(state)
    assert pickle.loads(pickle.dumps(game)).get_parameters() == game.get_parameters()


def test_an_openspiel_name_loads_no_code_and_spends_nothing():
    for name in ("dwave", "math:sqrt"):
        with pytest.raises(TangledError, match="adjudicator for OpenSpiel"):
            pyspiel.load_game("tangled", {"adjudicator": name})


@pytest.mark.parametrize("game", [("k3", "fixed"), ("p3", "claim")])
def test_alpha_beta_agrees_with_the_solver(game):
    theirs, ours = openspiel_alpha_beta.main(*game)
    assert theirs == ours
    assert len(set(ours.values())) > 1


def engine_game(number):
    known, game = engine.GraphProperties().graph_database[number], engine.Game()
    owners = known["player1_node"], known["player2_node"]
    game.create_game(known["num_nodes"], list(known["edge_list"]), "a", "b", number, owners)
    return game


@pytest.mark.parametrize("number", engine.GraphProperties().graph_database)
def test_the_engines_boards_and_states_are_read(number):
    known, game, board = engine.GraphProperties(), engine_game(number), f"snowdrop:{number}"
    board, generator = tangled.load_board(board), random.Random(number)
    assert (board.red, board.blue) == known.vertex_ownership[number]
    if number in known.allowed_graphs:
        place = known.allowed_graphs.index(number)
        assert board.epsilon == known.epsilon_values[place]
        assert board.anneal_ns == known.anneal_times[place]
    for turn in range(len(board.edges) // 2 + 1):
        game.make_move("ab"[turn % 2], *generator.choice(game.get_legal_moves("ab"[turn % 2])[:-1]))
    state = game.get_game_state()
    digits = "".join(str(color) for _, _, color in state["edges"])
    assert snowdrop.write_state(board, digits) == state | {
        "player1_id": "red",
        "player2_id": "blue",
    }
    generator.shuffle(state["edges"])
    state["edges"][0] = (*state["edges"][0][1::-1], state["edges"][0][2])
    assert snowdrop.read_state(json.loads(json.dumps(state))) == (board, digits)


def test_the_engines_k3_is_not_the_papers(cli, tmp_path):
    state = snowdrop.write_state("snowdrop:2", "ZGZ")
    assert (state["player1_node"], state["player2_node"]) == (0, 1)
    assert tangled.adjudicate(state, state).winners != tangled.adjudicate("k3", "ZGZ").winners
    assert tangled.solve(state, state).value == 1
    with pytest.raises(TangledError, match=r"own vertices \(0, 1\)"):
        tangled.adjudicate("k3", [state])
    (path := tmp_path / "state.json").write_text(json.dumps(state, indent=1))
    assert cli("adjudicate", path, "--file", path, "--json").json[0]["winner"] == "red"
    path.write_text(json.dumps(state)[:-1])
    assert "is not valid JSON" in cli("adjudicate", "k3", "--file", path).err


class FirstPurple(engine.GameAgentBase):
    def make_move(self, game):
        assert game.is_my_turn(self.id)
        assert (game.graph_id, game.get_player_node(1), game.get_player_node(2)) == (19, 0, 4)
        return game.get_legal_moves(self.id)[2]


def test_the_engines_agents_enter_a_tournament_unchanged():
    agents = {"theirs": RANDOM_AGENT, "purple": FirstPurple("mine")}
    before = random.getstate()
    first, again = (tangled.tournament("barbell", agents, games=40) for _ in range(2))
    assert random.getstate() == before
    assert list(first.records()) == list(again.records())
    assert first.matches[0].distinct_games > 30
    for record in first.records():
        own = record["moves"].split()[record["blue"] == "purple" :: 2]
        assert {move[-1] for move in own} == {"P"}


def test_the_engines_agents_are_refused_what_it_cannot_play():
    class Quitter(engine.GameAgentBase):
        def make_move(self, game):
            return engine.Game.MoveType.QUIT.value, 0, 0

    with pytest.raises(TangledError, match="return a move that colors an edge"):
        tangled.tournament("k3", ["Random", Quitter], games=2)
    with pytest.raises(TangledError, match="only fixed rules"):
        tangled.make_agent("k3", RANDOM_AGENT, rules="claim")
    with pytest.raises(TangledError, match="unknown snowdrop id"):
        tangled.load_board("snowdrop:99")


def test_gymnasium_takes_a_render_mode():
    env = gymnasium.make("tangled/Game-v0", board="k3", seat="red", render_mode="ansi")
    env.reset(seed=0)
    assert "state: 000" in env.render()
