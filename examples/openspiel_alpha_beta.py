"""OpenSpiel's alpha-beta search agrees with our solver: pip install 'tangled-lab[envs]'"""

import pyspiel
from open_spiel.python.algorithms.minimax import alpha_beta_search

import tangled
import tangled.interop.openspiel


def main(board="k3", rules="fixed"):
    """Compares the value, for red, after each opening move."""
    game = pyspiel.load_game(f"tangled(board={board},rules={rules})")
    start, theirs = game.new_initial_state(), {}
    for action in start.legal_actions():
        value, _ = alpha_beta_search(game, start.child(action), maximizing_player_id=0)
        theirs[start.action_to_string(action)] = value
    ours = tangled.solve(board, rules=rules).moves
    for move, value in ours.items():
        print(f"{move}: alpha-beta {theirs[move]:+.0f}, our solver {value:+}")
    print("They agree." if theirs == ours else "They differ.")
    return theirs, ours


if __name__ == "__main__":
    main()
