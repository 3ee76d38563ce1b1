import networkx as nx
import numpy as np
import pytest
import torch

from tangled import Game, TangledError, audit, load_board, make_agent, train
from tangled.agents.stored_networks import StoredNetwork
from tangled.arena.episodes import random_openings
from tangled.core.arrays import fingerprint
from tangled.core.seeding import numbered_keys
from tangled.learn import presets
from tangled.learn.inference import NetworkEvaluator
from tangled.learn.learner import Learner

pytestmark = pytest.mark.slow

KEYS = numbered_keys(0, np.arange(40))


@pytest.mark.parametrize("rules", ["fixed", "claim"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["graph", "invariant"])
def test_renumbering_the_vertices_changes_nothing(kind, seed, rules):
    board = load_board("moser")
    images = np.random.default_rng(seed).permutation(board.vertices)
    edges = [tuple(sorted(images[list(edge)].tolist())) for edge in board.edges]
    other = load_board(edges, red=int(images[board.red]), blue=int(images[board.blue]))
    places = np.array([other.edges.index(edge) for edge in edges])
    game, renumbered = Game(board, rules=rules), Game(other, rules=rules)

    states = random_openings(game, KEYS, np.arange(len(KEYS)) % game.horizon)
    copies = states.copy()
    renumbered.colors(copies)[:, places] = game.colors(states)
    renumbered.owners(copies)[:] = np.append(images, -1)[game.owners(states)]
    claims = images if rules == "claim" else images[:0]
    actions = np.append(claims, len(claims) + 3 * places[:, None] + np.arange(3))

    network = Learner([Game("k3", rules=rules)], presets.preset(kind), seed).network
    for weight in network.parameters():  # some layers start at 0
        weight.data += 0.05 * torch.randn(weight.shape, generator=torch.Generator().manual_seed(0))
    found, same = (
        NetworkEvaluator(env, network.shape, network.weights()).evaluate(own, KEYS)
        for env, own in ((game, states), (renumbered, copies))
    )
    assert same.priors[:, actions] == pytest.approx(
        found.priors, abs=1e-6 if kind == "graph" else 1e-4
    )
    assert same.values == pytest.approx(found.values, abs=1e-5 if kind == "graph" else 1e-4)
    assert found.values.std() > 1e-3


def test_a_network_from_several_boards_plays_a_new_one_well(tmp_path):
    paw = [(0, 1), (1, 2), (2, 0), (2, 3)]
    run = train("k3", tmp_path, other_boards=[paw, nx.cycle_graph(4)], iterations=14, games=384)
    assert run.to_json()["games"] == 14 * 384
    accuracy = audit("diamond", f"AZ[0,{tmp_path}]").accuracy
    assert accuracy > audit("diamond", "Random").accuracy + 0.15


def test_on_a_new_board_it_searches_with_that_boards_settings(cli, tmp_path, small_presets):
    command = ["train", "k3", "p3", "--out", tmp_path, "--workers", 1, "--json"]
    assert [board["name"] for board in cli(*command).json["other_boards"]] == ["p3"]
    board = load_board("diamond", anneal_ns=2, epsilon=0.1)
    reward = make_agent(board, f"AZ[3,{tmp_path}]").env.adjudicator
    assert (reward.identity["anneal_ns"], reward.board.epsilon) == (2, 0.1)
    game, agent = Game("c60"), make_agent("c60", f"AZ[0,{tmp_path},sa]")
    states = random_openings(game, KEYS, np.full(len(KEYS), game.horizon - 2))
    priors = agent.evaluator.evaluate(states, KEYS).priors
    assert (priors * game.legal(states)).sum(axis=1) == pytest.approx(1)
    assert game.legal(states)[np.arange(len(KEYS)), agent.act(states, KEYS)].all()


def test_several_boards_resume_to_the_same_network(tmp_path, small_presets):
    for name, counts in ("whole", [3]), ("split", [1, 3]):
        for iterations in counts:
            train("k3", tmp_path / name, other_boards="diamond", iterations=iterations)
    assert (
        len({fingerprint(StoredNetwork.load(tmp_path / n).weights) for n in ("whole", "split")})
        == 1
    )


def test_a_run_starts_from_another_boards_weights(tmp_path, small_presets):
    train("k3", tmp_path / "k3", preset="graph", seed=1)
    train("diamond", tmp_path / "warm", start=tmp_path / "k3", iterations=1)
    train("diamond", tmp_path / "cold", preset="graph", iterations=1)
    source, warm, cold = (
        StoredNetwork.load(tmp_path / name).weights["value.weight"]
        for name in ("k3", "warm", "cold")
    )
    assert abs(warm - source).mean() < abs(cold - source).mean() / 3
    with pytest.raises(TangledError, match="differs in start"):
        train("diamond", tmp_path / "warm", preset="graph")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["k3", "p3", "--preset", "default"], "one board only"),
        (["k3", "K3"], "given twice"),
        (["p3", "--start", "k3"], "another board"),
        (["k3", "--start", "k3", "--preset", "graph"], "--preset default"),
        (["k3", "--start", "k3", "--rules", "claim"], "--rules fixed"),
        (["k3", "--start", "nowhere"], "no trained network"),
        (["k3", "--games", 0], "games"),
    ],
)
def test_a_bad_run_is_refused(arguments, cause, cli, tmp_path, monkeypatch, small_presets):
    monkeypatch.chdir(tmp_path)
    train("k3", "k3", "ground", iterations=1)
    outcome = cli("train", *arguments, "--out", "new")
    assert (outcome.status, cause in outcome.err, (tmp_path / "new").exists()) == (2, True, False)
