"""Race each peer, and print a Markdown table. Name benchmarks to run only those."""

import importlib
import os
import sys
import tempfile

BENCHMARKS = ["exact", "annealing", "uct", "selfplay", "solver", "strength", "cores", "cages"]
BENCHMARKS += ["web", "large_boards", "loose", "engine", "tensor", "tenpy_peer", "levels"]


def main():
    if strangers := set(sys.argv[1:]) - set(BENCHMARKS):
        raise SystemExit(f"unknown benchmark {min(strangers)}: choose from {', '.join(BENCHMARKS)}")
    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TANGLED_QUIET"):
        os.environ[variable] = "1"  # before any numerical library loads
    print("| work | ours | peer | result |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TANGLED_CACHE"] = cache
        for name in sys.argv[1:] or BENCHMARKS:
            for row in importlib.import_module(name).rows():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
