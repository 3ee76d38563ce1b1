import json
from collections import Counter

import networkx as nx
import numpy as np
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tangled import Game, TangledError, adjudicate, load_board, solve, table, tournament
from tangled.game.positions import describe_position, read_position
from tangled.search.induction import children, pieces
from tangled.search.solver import ILLEGAL, Solution


@settings(max_examples=12)
@given(plain.small_boards(3, 3) | plain.small_boards(5, 4), st.booleans(), st.integers(0, 99))
def test_every_position_has_its_plain_minimax_value(board, claim, seed):
    claim &= board.vertices < 5
    game = Game(board, plain.arbitrary_scores(seed), "claim" if claim else "fixed")
    root, generator = game.initial(1), np.random.default_rng(seed)
    for _ in range(seed % 3):
        if not game.done(root)[0]:
            root = game.step(root, [generator.choice(np.flatnonzero(game.legal(root)[0]))])
    solution, expected = Solution(game, root[0]), plain.minimax(game, root[0])
    states = np.array(list(expected), dtype=np.int16)
    assert solution.positions == len(expected) <= sum(solution.index.sizes)
    assert solution.values(states).tolist() == list(expected.values())
    for state, row in zip(expected, solution.move_values(states), strict=True):
        after = {action: expected[s] for action, s in plain.moves_from(game, state).items()}
        assert row.tolist() == [after.get(action, ILLEGAL) for action in range(game.actions)]


@pytest.mark.parametrize(("board", "rules"), [("barbell", "fixed"), ("diamond", "claim")])
def test_pieces_of_any_size_lead_where_the_rules_do(board, rules):
    game = Game(board, None, rules)
    index = game.index(game.initial(1)[0])
    for depth, layer in enumerate(index.layers[:-1]):
        for piece in list(pieces(layer, size=50))[::5]:
            states = index.states(depth, piece.block, piece.members)
            steps = [game.step(states, [action] * len(states)) for action in piece.actions]
            expected = np.array([index.locate(after)[1] for after in steps])
            assert (piece.after(np.arange(index.layers[depth + 1].starts[-1])) == expected).all()
            assert (children(layer, index.locate(states)[1]).T[piece.actions] == expected).all()


@pytest.mark.parametrize("board", ["p3", "k3", "diamond", "barbell", "prism"])
def test_the_small_boards_are_draws(board):
    assert solve(board).value == 0


def test_threads_change_no_value():
    game = Game(load_board(nx.wheel_graph(7)), "ground")
    alone, shared = (Solution(game, game.initial(1)[0], workers) for workers in (1, 2))
    assert all((alone.layer_values(d) == shared.layer_values(d)).all() for d in range(13))


def test_best_moves_are_all_that_keep_the_value(cli):
    assert cli("solve", "p3", "--json").json["best_moves"] == ["E0G", "E1P"]
    assert len(solve("k3").best_moves) == 7
    for state in ("-P", ".p", "03", "E1P", "[0,3]"):
        found = cli("solve", "p3", "--unmerged", state, "--json").json
        assert (found["value"], found["best_moves"], found["to_move"]) == (0, ["E0P"], "blue")
    assert (solve("p3", "23").value, solve("p3", "23").best_moves) == (1, [])
    assert solve("p3").at([3, 0]).moves == {"E1Z": -1, "E1G": -1, "E1P": 0}
    assert "Worse (blue wins): E0P E2G" in cli("solve", "k3").out


def test_an_endgame_is_solved_on_a_board_that_is_far_too_large():
    colors = plain.random_states(load_board("c20"), 1)[0]
    endings = np.tile(colors, (3, 1))
    colors[7], endings[:, 7] = 0, [1, 2, 3]
    found = solve("c20", colors, "ground")
    assert list(found.moves.values()) == adjudicate("c20", endings, "ground").winners.tolist()
    with pytest.raises(TangledError, match="cannot follow"):
        found.at(endings[0] % 3 + 1)


def test_every_position_reads_back_from_its_text():
    game = Game("p3", "ground", "claim")
    for state in plain.minimax(game, game.initial(1)[0]):
        text = describe_position(game, np.array(state))["position"]
        assert tuple(read_position(game, text)) == state


def test_the_trees_of_the_paper_and_the_blog():
    assert len(solve("p3").tree()["nodes"]) == 16
    position = solve("p3", rules="claim")
    nodes = position.tree()["nodes"]
    assert list(Counter(node["depth"] for node in nodes).values()) == [1, 5, 21, 33, 27]
    assert Counter(node["value"] for node in nodes[-27:]) == {1: 7, -1: 7, 0: 13}
    assert sum(node["copies"] for node in nodes) == len(position.tree(merge=False)["nodes"])


def test_an_adjudicator_without_symmetry_has_no_positions_merged():
    position = solve("p3", None, plain.arbitrary_scores(0), rules="claim")
    assert {node["copies"] for node in position.tree()["nodes"]} == {1}


def test_a_tree_in_each_format(cli, tmp_path):
    for suffix in ("json", "graphml", "dot", "svg"):
        assert cli("solve", "k3", "-G-", "--tree", tmp_path / f"tree.{suffix}").status == 0
    tree = json.loads((tmp_path / "tree.json").read_text())
    graph = nx.read_graphml(tmp_path / "tree.graphml")
    assert (len(tree["nodes"]), len(tree["links"])) == (len(graph), graph.size()) == (16, 24)
    assert (tmp_path / "tree.dot").read_text().count("->") == 24
    assert "not hardware" in (tmp_path / "tree.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("rules", ["fixed", "claim"])
def test_perfect_play_never_loses_a_drawn_game(rules):
    agents = ["Perfect[SE]", "Random", "MCTS[20,SE]"]
    against_random, against_search, _ = tournament("diamond", agents, rules=rules).matches
    assert against_random.losses == against_search.losses == 0
    assert against_random.wins > 200


def test_a_paid_adjudicator_is_solved_only_through_its_table():
    scores = plain.arbitrary_scores(1)
    free = solve("k3", None, scores).moves
    scores.paid = scores.deterministic = True
    with pytest.raises(TangledError, match="paid"):
        solve("k3", None, scores)
    assert solve("k3", None, table("k3", scores)).moves == free
