"""How much of the gap between sa and the truth a few true calls close, on the Moser spindle.

python benchmarks/multi_fidelity.py gives it exactly, for perfect play under each cheap reward. A
call is one distinct state, whatever its symmetry class.
"""

import numpy as np
from cases import show

import tangled

CALLS, SEEDS = (10, 100, 1000), range(3)


def solved_result(reward):
    found = tangled.bounds("moser", approx=reward).to_json()
    return np.mean([found[seat]["uniform"]["vs_perfect"] for seat in ("red", "blue")])


def main():
    cheap = solved_result("sa")
    show("learned", f"{1 - solved_result('learned') / cheap:.0%}")
    for calls in CALLS:
        results = (solved_result(f"corrected:calls={calls},seed={seed}") for seed in SEEDS)
        show(f"corrected, {calls} calls", *(f"{1 - each / cheap:.0%}" for each in results))


if __name__ == "__main__":
    main()
