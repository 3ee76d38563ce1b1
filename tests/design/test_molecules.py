import ase.io
import networkx as nx
import numpy as np
import pytest
from ase import Atoms, units
from ase.build import molecule
from ase.calculators.calculator import CalculationFailed
from ase.calculators.emt import EMT
from ase.calculators.fd import calculate_numerical_forces
from ase.optimize import BFGS
from scipy.spatial.transform import Rotation
from tblite.ase import TBLite

from tangled import check_task, design_molecule
from tangled.arena.episodes import random_openings
from tangled.core.protocols import Env
from tangled.core.seeding import numbered_keys
from tangled.design.molecules.building import LENGTHS
from tangled.design.molecules.chemistry import atoms_at, make_method
from tangled.design.molecules.formulas import read_bag
from tangled.design.molecules.placement import DIRECTIONS, sites
from tangled.design.molecules.task import COLLISION, MoleculeTask, structure_name

KEYS = numbered_keys(0, np.arange(40))


def task_for(formula, method="xtb", lengths=LENGTHS, dipole=0, gap=0, **electrons):
    bag = read_bag(formula, **electrons)
    weights = {"energy": 1, "dipole": dipole, "gap": gap}
    return MoleculeTask(bag, make_method(method, bag), weights, lengths)


def state_of(task, positions):
    states = task.initial(1)
    states[0, :, :3] = positions
    return states


def in_bag_order(name):
    atoms = molecule(name)
    return atoms[np.argsort(-atoms.numbers, stable=True)]


def test_the_command_builds_ammonia_and_relaxes_it_to_the_reference(cli, tmp_path):
    data = cli("design", "molecule", "NH3", "--out", tmp_path, "--calls", 200, "--json").json
    best, reference = ase.io.read(tmp_path / "best.xyz"), molecule("NH3")
    distances = best.get_all_distances()
    assert best.get_chemical_symbols() == list("NHHH")
    assert distances[0].max() < 1.25
    assert distances[[1, 1, 2], [2, 3, 3]].min() > 1.3
    best.calc, reference.calc = TBLite(verbosity=0), TBLite(verbosity=0)
    assert data["designs"][0]["value"] == pytest.approx(-best.get_potential_energy(), abs=1e-4)
    BFGS(reference, logfile=None).run(0.005)
    relaxed = ase.io.read(tmp_path / "best-relaxed.xyz").get_potential_energy()
    assert relaxed == pytest.approx(reference.get_potential_energy(), abs=0.005)
    steps = ase.io.read(tmp_path / "building.traj", ":")
    assert [len(step) for step in steps] == [1, 2, 3, 4]
    assert steps[-1].positions == pytest.approx(best.positions, abs=1e-6)
    others = [atoms.info["name"] for atoms in ase.io.read(tmp_path / "runners-up.xyz", ":")]
    assert others == [design["name"] for design in data["designs"][1:]]
    assert "NH3" not in others
    assert (tmp_path / "report.html").read_text().count("<img") == 3


def test_sites_have_the_internal_coordinates_that_they_claim():
    positions = np.array([[0.2, 0.1, 0], [1, 0.5, 0.3], [-0.7, 1.2, 0.5], [3, 3, 3]])
    places, distinct = sites(positions[None], np.ones((1, 4), bool), np.array([0]), np.array([1.1]))
    assert distinct.all()
    for place, (angle, dihedral) in zip(places[0, 1:], DIRECTIONS[1:], strict=True):
        atoms = Atoms("H5", [*positions, place])
        assert (atoms.get_distance(0, 4), atoms.get_angle(1, 0, 4)) == pytest.approx((1.1, angle))
        assert np.cos(np.radians(atoms.get_dihedral(2, 0, 1, 4) - dihedral)) == pytest.approx(1)


def test_turning_or_moving_a_molecule_changes_nothing():
    task = task_for("CH3OH")
    check_task(task)
    states = random_openings(task, KEYS, np.arange(40) % task.horizon)
    moved = states.copy()
    moved[:, :, :3] = states[:, :, :3] @ Rotation.random(None, 1).as_matrix() + [3, -2, 1]
    assert (task.legal(moved) == task.legal(states)).all()
    assert task.observe(moved).flat() == pytest.approx(task.observe(states).flat(), abs=1e-3)
    ends = [Env.playout(task, each, KEYS) for each in (states, moved)]
    apart = [task.separations(task.positions(each)) for each in ends]
    assert apart[0] == pytest.approx(apart[1], abs=1e-3)
    assert task.reward(ends[0][:5]) == pytest.approx(task.reward(ends[1][:5]), abs=1e-3)


def test_niches_are_the_sets_of_bonds():
    task = task_for("CH3OH")
    ends = Env.playout(task, task.initial(len(KEYS)), KEYS)
    graphs, niches = [task.bond_graph(each) for each in task.positions(ends)], task.niche(ends)
    for a, b in zip(*np.triu_indices(len(KEYS), 1), strict=True):
        same = nx.vf2pp_is_isomorphic(graphs[a], graphs[b], node_label="element")
        assert same == (niches[a] == niches[b])
    assert 1 < len(set(niches)) < len(KEYS)


@pytest.mark.parametrize(
    ("known", "name"),
    [
        ("CH3CH2OH", "CH3-CH2-OH"),
        ("CH3OCH3", "CH3-O-CH3"),
        ("isobutane", "CH3-CH(CH3)-CH3"),
        ("C3H6_D3h", "CH2%1-CH2-CH2%1"),
        ("H2", "H-H"),
    ],
)
def test_structures_are_named_by_their_bonds(known, name):
    atoms = in_bag_order(known)
    assert structure_name(task_for(str(atoms.symbols)).bond_graph(atoms.positions)) == name


def test_hydrogen_has_its_textbook_values():
    """Szabo and Ostlund, Modern Quantum Chemistry: H2 in STO-3G at 1.4 bohr, and the lone atom."""
    found = {}
    for method in ("hf", "fci"):
        task = task_for("H2", method, gap=1, dipole=1)
        for length in (1.4, 12):
            found[method, length] = task.measure(
                state_of(task, [[0] * 3, [0, 0, length * units.Bohr]])
            )[0]

    def hartrees(method, length, name):
        return pytest.approx(found[method, length][name] / units.Hartree, abs=1e-3)

    assert hartrees("hf", 1.4, "energy") == -1.1167
    assert hartrees("hf", 1.4, "gap") == 0.6703 + 0.5782
    assert hartrees("fci", 1.4, "energy") == -1.1373
    assert hartrees("fci", 12, "energy") == 2 * -0.4666
    assert hartrees("fci", 12, "gap") == 0.7746  # the repulsion of two electrons on one atom
    assert found["fci", 1.4]["value"] == pytest.approx(
        found["fci", 1.4]["gap"] - found["fci", 1.4]["energy"], abs=1e-6
    )


@pytest.mark.parametrize("method", ["hf", "fci"])
def test_forces_and_dipoles_are_slopes_and_do_not_depend_on_the_origin(method):
    task = task_for("H3", method, dipole=1, charge=1)
    positions = np.array([[0, 0, 0], [0.8, 0, 0], [0.2, 1.3, 0]])
    atoms = atoms_at(task.bag, positions)
    atoms.calc = task.method.calculator()
    assert atoms.get_forces() == pytest.approx(calculate_numerical_forces(atoms, 1e-3), abs=1e-3)
    here, there = (task.measure(state_of(task, positions + shift))[0] for shift in (0, 5))
    assert here["dipole"] == pytest.approx(there["dipole"], abs=1e-4)
    assert here["dipole"] > 0.1


def test_xtb_knows_the_charge_the_spin_and_its_own_orbitals():
    water = in_bag_order("H2O")
    tasks = [task_for("H2O", dipole=1, gap=1, **e) for e in ({}, {"charge": 1})]
    neutral, cation = (task.measure(state_of(task, water.positions))[0] for task in tasks)
    water.calc = TBLite(verbosity=0)
    dipole = np.linalg.norm(water.get_dipole_moment()) / units.Debye
    assert neutral["dipole"] == pytest.approx(dipole, abs=1e-4)
    orbitals = water.calc._res["orbital-energies"] * units.Hartree
    assert neutral["gap"] == pytest.approx(orbitals[4] - orbitals[3], abs=1e-3)
    water.calc = TBLite(verbosity=0, charge=1, multiplicity=2)
    assert cation["energy"] == pytest.approx(water.get_potential_energy(), abs=1e-4)


class Moody(EMT):
    def calculate(self, atoms, *arguments):
        if atoms.get_distance(0, 1) < 0.9:
            raise CalculationFailed("too near")
        super().calculate(atoms, *arguments)


def test_failures_cost_one_episode_and_are_counted(tmp_path):
    found = design_molecule("H2O", tmp_path, Moody, truth=EMT(), calls=12, seeds=2, keep=2)
    count = sum(sum(run["failures"].values()) for run in found.runs)
    assert count > 0
    report = (tmp_path / "report.html").read_text()
    assert f"{count} failed: CalculationFailed: too near" in report
    assert len(found.regret) == 2
    task = task_for("H2O")
    clash = state_of(task, [[0, 0, 0], [1, 0, 0], [1, 0.1, 0]])
    assert task.measure(clash) == [{"failure": COLLISION}]
    assert task.reward(clash).tolist() == [-np.inf]


@pytest.mark.parametrize("formula", ["C2H6O", "CH3CH2OH", "(CH3)2O", "C₂H₆O", " C2 H6 O "])
def test_a_formula_is_a_bag_of_atoms(formula):
    assert read_bag(formula).numbers == (8, 6, 6, 1, 1, 1, 1, 1, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("H2Xx", "unknown element 'Xx'"),
        ("h2o", "capital"),
        ("C(H4", "is no formula"),
        ("NH4+", "--charge"),
        ("He", "2 to 30"),
        ("C60", "2 to 30"),
        ("UO2", "no parameters for U"),
        ("H2 --charge 2", "no electrons"),
        ("H2 --charge -4", "nearer to 0"),
        ("CH4 --charge 8", "nearer to 0"),
        ("H2O --spin 1", "cannot have 1 unpaired"),
        ("H2O --spin -2", "unpaired electrons"),
        ("H2O --spin 8 --with hf", "nearer to 0"),
        ("C2H6O --with fci", "of memory for its determinants"),
        ("C2H6O --truth fci", "of memory for its determinants"),
        ("H2 --with hf:basis=nothing", "no basis"),
        ("H2 --with hf:bassis=sto-3g", "did you mean 'basis'"),
        ("H2 --with xtp", "did you mean 'xtb'"),
        ("H2 --with math:pi", "no ASE calculator"),
        ("H2 --with ase.calculators.emt:EMT --gap-weight 1", "implemented_properties"),
        ("H2 --dipole-weight nan", "weight must be"),
        ("H2 --energy-weight 0", "all weights are 0"),
        ("H2 --lengths 0.1", "lengths are"),
    ],
)
def test_bad_input_is_refused_before_any_work(arguments, cause, cli, tmp_path):
    status, _, err = cli("design", "molecule", *arguments.split(), "--out", tmp_path / "run")
    assert (status, len(err.splitlines())) == (2, 1)
    assert cause in err
    assert not (tmp_path / "run").exists()
