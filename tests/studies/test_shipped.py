import numpy as np
import pytest

from tangled import Game, TangledError, load_board, make_agent, tournament
from tangled.agents import alphazero
from tangled.agents.board_context import BoardContext
from tangled.agents.stored_networks import SHIPPED, StoredNetwork, find_network
from tangled.arena.accuracy import sampled_marks
from tangled.arena.episodes import play
from tangled.core.intervals import share_interval
from tangled.core.seeding import numbered_keys
from tangled.search.agents import RandomAgent

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("reward", "name"), [("SE", "schrodinger"), ("SA", "sa")])
@pytest.mark.parametrize("board", ["barbell", "prism", "moser", "petersen", "challenge"])
def test_each_network_names_its_command_and_is_found(board, reward, name):
    network = StoredNetwork.load(SHIPPED / f"{board}-{reward.lower()}")
    assert network.record["command"].startswith(f"tangled train {board} --out DIR --with {reward} ")
    assert network.record["task"]["reward"]["name"] == name
    assert find_network(BoardContext(board), name).folder == network.folder


@pytest.mark.parametrize("reward", ["learned", "surrogate", "SA"])
def test_the_buckyballs_networks_beat_greedy(reward):
    (match,) = tournament("c60", [f"AZ[0,{reward}]", "Greedy"], games=160, referee=reward).matches
    assert share_interval(match.wins, match.games)[0] > 0.5
    command = find_network(BoardContext("c60"), reward).record["command"]
    assert command.startswith(f"tangled train c60 --out DIR --with {reward} ")


def test_the_bare_network_for_challenge_beats_greedy():
    (match,) = tournament("challenge", ["AZ[0,SE]", "Greedy"], games=100, referee="coarse").matches
    assert share_interval(match.wins, match.games)[0] > 0.5


def test_a_move_asks_the_reward_no_more_often_than_the_agent_has_rollouts():
    def judge(board, states):
        judge.asked += len(states)
        return (states - 2) @ np.sin(np.arange(90))

    judge.asked, judge.deterministic, counts = 0, False, []
    game = Game("c60", judge)
    network = find_network(BoardContext("c60"), "surrogate")
    agent, _ = alphazero._build(BoardContext("c60"), 10, network, game.adjudicator, None)
    states = play(Game("c60", "gs"), [RandomAgent(game)] * 2, numbered_keys(0, np.arange(3))).states
    for state in states[:, -9:-1].reshape(-1, 93):
        judge.asked = 0
        agent.act(state[None], np.zeros(1, np.uint64))
        counts.append(judge.asked)
    assert max(counts) == 10


def test_they_are_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob("*/*")) < 10**7


@pytest.mark.parametrize(("board", "least"), [("barbell", 0.99), ("prism", 0.97), ("moser", 0.95)])
def test_they_are_accurate_without_search(board, least):
    truth, keys = make_agent(board, "Perfect[SE]").solution, numbered_keys(0, np.arange(20_000))
    marks = sampled_marks(truth, make_agent(board, "AZ[0,SE]"), keys)
    assert share_interval(marks["kept"][0], marks["critical"][0])[0] > least


def test_one_plays_right_after_installation():
    (match,) = tournament("prism", ["az[100,se]", "MCTS[100,SE]"], games=200).matches
    assert match.wins > 10 > match.losses


@pytest.mark.parametrize(
    ("board", "agent", "rules"),
    [
        (load_board("prism", epsilon=0), "AZ[5,SE]", "fixed"),
        ("prism", "AZ[5,sa:sweeps=4,reads=9]", "fixed"),
        ("prism", "AZ[5,GS]", "fixed"),
        ("prism", "AZ[5,SE]", "claim"),
    ],
)
def test_none_stands_in_for_a_reward_that_it_never_had(board, agent, rules):
    with pytest.raises(TangledError, match="tangled train prism --with"):
        make_agent(board, agent, rules=rules)
