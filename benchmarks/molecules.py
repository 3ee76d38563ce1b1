"""Does `design molecule` find known molecules? Each run is the plain command, on one core.

    python benchmarks/molecules.py runs/molecules [FORMULA...]

It goes on where it stopped. The reference is ASE's geometry, relaxed by the same method.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import ase.io
import networkx as nx
from ase import units
from ase.build import molecule
from ase.data import covalent_radii
from ase.optimize import BFGS
from tblite.ase import TBLite

REFERENCES = {name: [name] for name in ("H2O", "NH3", "CH4", "C2H4", "CH3OH")}
REFERENCES["C2H6O"] = ["CH3CH2OH", "CH3OCH3"]
SEEDS = range(5)
KCAL = units.kcal / units.mol


def bonds(atoms):
    """By a stricter rule than the product's own."""
    radii = covalent_radii[atoms.numbers]
    graph = nx.from_numpy_array(atoms.get_all_distances() < 1.2 * (radii + radii[:, None]))
    nx.set_node_attributes(graph, dict(enumerate(atoms.numbers)), "number")
    return graph


def same_bonds(first, second):
    return nx.vf2pp_is_isomorphic(bonds(first), bonds(second), node_label="number")


def relaxed_reference(name):
    atoms = molecule(name, calculator=TBLite(verbosity=0))
    BFGS(atoms, logfile=None).run(0.005)
    return atoms


def run(formula, seed, folder):
    record = folder.with_suffix(".json")
    if not record.exists():
        command = [sys.executable, "-m", "tangled", "design", "molecule", formula, "--out", folder]
        command += ["--seed", str(seed), "--workers", "1", "--baselines", "--json"]
        started = time.monotonic()
        data = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
        data["seconds"] = time.monotonic() - started
        data["gigabytes"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
        record.write_text(json.dumps(data))
    return json.loads(record.read_text())


def main(out, formulas):
    for formula in formulas or REFERENCES:
        folders = [out / f"{formula}-{seed}" for seed in SEEDS]
        results = [run(formula, seed, folder) for seed, folder in zip(SEEDS, folders, strict=True)]
        references = [relaxed_reference(name) for name in REFERENCES[formula]]
        lowest = min(atoms.get_potential_energy() for atoms in references)
        print(f"{formula}: at most {max(data['seconds'] for data in results):.0f} s", end="")
        print(f" and {max(data['gigabytes'] for data in results):.2f} GB")
        for place in range(2):
            picks = [data["runs"][place]["best"] for data in results]
            built = [ase.Atoms(pick["symbols"], pick["positions"]) for pick in picks]
            right = sum(any(same_bonds(a, known) for known in references) for a in built)
            above = median((pick["energy"] - lowest) / KCAL for pick in picks)
            designer = results[0]["runs"][place]["designer"]
            print(f"  {designer}: right bonds in {right}, median {above:.1f} kcal/mol above")
        relaxed = [ase.io.read(f / "best-relaxed.xyz").get_potential_energy() for f in folders]
        print("  relaxed, kcal/mol above:", *(f"{(e - lowest) / KCAL:.2f}" for e in relaxed))
        for name, known in zip(REFERENCES[formula], references, strict=True):
            ranks = []
            for data in results:
                listed = [ase.Atoms(each["symbols"], each["positions"]) for each in data["designs"]]
                ranks += [next((n for n, a in enumerate(listed, 1) if same_bonds(a, known)), "-")]
            print(f"  rank of {name}:", *ranks, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
