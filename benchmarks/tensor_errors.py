"""Whether `tensor`'s stated errors hold, on states whose scores are known.

It takes about ten minutes on one core.
"""

import numpy as np
from cases import cubic, kept_verdicts, show

import tangled
from tangled.game.adjudicators.simulated import score
from tangled.game.notation import COUPLINGS
from tangled.physics.exact.chains import chain_correlations
from tangled.physics.ising import correlation_error
from tangled.physics.schedule import default_schedule
from tangled.physics.simulator import Correlations
from tangled.trials.endgames import greedy_games

SEED = 25


def exact_cases():
    """Ends of good games."""
    sizes = (
        (tangled.load_board("c20"), 8, (5, 15, 40)),
        (cubic(22), 3, (5, 15)),
        (cubic(24), 2, (5,)),
    )
    for graph, count, times in sizes:
        for anneal_ns in times:
            board = tangled.load_board(graph, anneal_ns=anneal_ns)
            states = greedy_games(board, count, SEED + anneal_ns)[1]
            true = kept_verdicts(board, states, "se:tolerance=0.01").correlations
            yield from ((board, state, matrix) for state, matrix in zip(states, true, strict=True))


def chain_cases():
    generator = np.random.default_rng(SEED)
    for spins in 30, 45, 60:
        for anneal_ns in 2, 5, 15, 40:
            red, blue = generator.choice(spins, 2, replace=False).tolist()
            board = tangled.load_board(f"path:{spins}", anneal_ns=anneal_ns, red=red, blue=blue)
            state = generator.choice([2, 3], spins - 1)
            signs = np.cumprod([1, *-COUPLINGS[state]])
            true = chain_correlations(spins, anneal_ns, default_schedule())
            yield board, state, true * np.outer(signs, signs)


def judged(board, state, true, bond):
    """Its miss and its stated error for every pair of owners, with the board's own first."""
    simulator = tangled.make_adjudicator(board, f"tensor:bond={bond}").simulator
    replicates, tolerance = simulator.simulate(board.graph, COUPLINGS[state[None]])
    owners = np.array([(board.red, board.blue), *zip(*board.graph.pairs(), strict=True)])
    found, exact = (
        score(Correlations(np.broadcast_to(each, (len(owners), *each.shape[1:])), more), owners)
        for each, more in ((replicates, tolerance), (true[None, None], 0))
    )
    distance = correlation_error(found["correlations"][0], true)
    return abs(found["scores"] - exact["scores"]), found["errors"], distance


def main():
    show(
        "boards",
        "bond",
        "cases",
        "within their error",
        "for all owners",
        "median miss",
        "median stated error",
        "median correlation error",
    )
    for name, cases, bonds in (
        ("20 to 24 spins", [*exact_cases()], (8, 16, 32)),
        ("chains", [*chain_cases()], (4, 8, 16)),
    ):
        for bond in bonds:
            misses, errors, distances = zip(*(judged(*case, bond) for case in cases), strict=True)
            within = [miss <= error for miss, error in zip(misses, errors, strict=True)]
            everywhere = f"{np.mean([each.mean() for each in within]):.1%}"
            medians = (f"{np.median([each[0] for each in own]):.2g}" for own in (misses, errors))
            own = sum(each[0] for each in within)
            show(name, bond, len(cases), own, everywhere, *medians, f"{np.median(distances):.2g}")


if __name__ == "__main__":
    main()
