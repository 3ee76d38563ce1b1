"""Make the benchmark's stored entries again. Run it on an idle machine, since it measures costs.

python benchmarks/entries.py DIR [NAME...] works in DIR, and writes into the package.
"""

import sys
from pathlib import Path

import tangled
from tangled.studies.rivals.entries import SHIPPED, SUFFIX, Entry

# For 5, 15 and 40 ns, from tune_rivals.py. svmc is slow, and gets more reads than it had there.
TUNED = {
    "tuned sa": (
        "sa:sweeps=76,reads=7904,beta=2.9",
        "sa:sweeps=640,reads=2048,beta=2.9",
        "sa:sweeps=640,reads=2048,beta=3.2",
    ),
    "tuned svmc": (
        "svmc:sweeps=90,reads=384,beta=3.8",
        "svmc:sweeps=381,reads=256,beta=3.3",
        "svmc:sweeps=1000,reads=256,beta=2.8",
    ),
    "tuned pimc": (
        "pimc:sweeps=16,reads=9984,beta=5.4,slices=16,first_ratio=1.1,last_ratio=0.61",
        "pimc:sweeps=178,reads=2688,beta=6,slices=16,first_ratio=1.2,last_ratio=0.22",
        "pimc:sweeps=917,reads=512,beta=8.5,slices=16,first_ratio=1.4,last_ratio=0.31",
    ),
}
PLAIN = "learned", "surrogate", "ground", "sa", "coarse", "tensor:bond=8", "tensor:bond=32"
FEWER = {
    "tensor:bond=8": {"boards": ["c20", "c36", "c60"], "openings": 6},
    "tensor:bond=32": {"boards": ["c60"], "openings": 6},
    "tuned svmc": {"openings": 16},
}


def made(name, folder):
    methods = TUNED.get(name, [name] * 3)
    parts = []
    for anneal_ns, method in zip((5, 15, 40), methods, strict=True):
        options = {"anneal_ns": [anneal_ns], "adjudicators": [method]} | FEWER.get(name, {})
        (path,) = tangled.rivals(folder / f"{anneal_ns}ns", **options).entries
        parts.append(Entry.load(Path(path)))
    said, refused = (
        {key: each for part in parts for key, each in getattr(part, field).items()}
        for field in ("said", "refused")
    )
    return Entry(parts[-1].about | {"name": name}, said, refused)


if __name__ == "__main__":
    for name in sys.argv[2:] or [*PLAIN, *TUNED]:
        stem = name.replace(":bond=", "-").replace(" ", "-")
        made(name, Path(sys.argv[1]) / stem).save(SHIPPED / f"{stem}{SUFFIX}")
