"""An adjudicator of your own. From this folder:

tangled compare prism schrodinger my_adjudicator:neighbors
"""

import numpy as np


def neighbors(board, states):
    """Counts only an owner's own edges: +1 for a green one and -1 for a purple one."""
    alignment = np.array([0, 0, 1, -1])[states]  # [N, E]
    at_red = np.array([board.red in edge for edge in board.edges])
    at_blue = np.array([board.blue in edge for edge in board.edges])
    return alignment @ at_red - alignment @ at_blue


neighbors.description = "the owners' own edges alone, a crude approximation"
