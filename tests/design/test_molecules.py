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
from pyscf import ao2mo, fci, gto, scf
from scipy.spatial.transform import Rotation
from tblite.ase import TBLite

from tangled import check_task, design_molecule
from tangled.arena.episodes import random_openings
from tangled.core.protocols import Env
from tangled.core.seeding import numbered_keys
from tangled.design.tasks.molecules.building import LENGTHS
from tangled.design.tasks.molecules.calculators import pyscf_molecule
from tangled.design.tasks.molecules.chemistry import atoms_at, make_method
from tangled.design.tasks.molecules.formulas import read_bag
from tangled.design.tasks.molecules.names import structure_name
from tangled.design.tasks.molecules.placement import DIRECTIONS, sites
from tangled.design.tasks.molecules.task import COLLISION, Goal, MoleculeTask

pytestmark = pytest.mark.slow

KEYS = numbered_keys(0, np.arange(40))


def task_for(formula, method="xtb", lengths=LENGTHS, dipole=0, gap=0, **electrons):
    bag = read_bag(formula, **electrons)
    weights = {"energy": 1, "dipole": dipole, "gap": gap}
    return MoleculeTask(bag, make_method(method, bag), Goal(weights, {}, False), lengths, None)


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
    assert (tmp_path / "report.html").read_text().count("<img") == 4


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


SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
TETRAHEDRON = [[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]]
TRIANGLE = [[0, 0, 0], [1, 0, 0], [0.5, 0.75**0.5, 0]]


@pytest.mark.parametrize("size", [0.7, 1, 1.8])
@pytest.mark.parametrize(
    ("shape", "spin"), [(SQUARE, 0), (SQUARE, 2), (TETRAHEDRON, 0), (TRIANGLE, 1)]
)
def test_fci_finds_the_ground_state_of_symmetric_shapes(shape, spin, size):
    positions, task = size * np.array(shape), task_for(f"H{len(shape)}", "fci", spin=spin)
    atoms = gto.M(atom=[("H", each) for each in positions], spin=spin, verbose=0)
    orbitals, count = scf.RHF(atoms).run().mo_coeff, len(shape)
    integrals = orbitals.T @ scf.hf.get_hcore(atoms) @ orbitals, ao2mo.full(atoms, orbitals)
    places, dense = fci.direct_spin1.pspace(*integrals, count, atoms.nelec, np=100)
    energies, states = np.linalg.eigh(dense)
    spins = [fci.spin_square(s[np.argsort(places)], count, atoms.nelec)[1] for s in states.T]
    lowest = energies[np.isclose(spins, spin + 1, atol=0.01)][0] + atoms.energy_nuc()
    found = task.measure(state_of(task, positions))[0]["energy"]
    assert found == pytest.approx(lowest * units.Hartree, abs=1e-4)


def test_a_basis_brings_its_core_potential():
    task = task_for("HCl", "hf:basis=lanl2dz")
    (found,) = task.relax(state_of(task, [[0, 0, 0], [0, 0, 1.3]]))
    listed = [*zip(["Cl", "H"], found["positions"], strict=True)]
    direct = scf.RHF(gto.M(atom=listed, basis="lanl2dz", ecp={"Cl": "lanl2dz"}, verbose=0))
    assert found["energy"] == pytest.approx(direct.kernel() * units.Hartree, abs=1e-4)
    assert np.linalg.norm(np.subtract(*found["positions"])) == pytest.approx(1.29, abs=0.01)


@pytest.mark.parametrize(
    ("pair", "length", "basis", "cores"),
    [
        (("I", "H"), 1.61, "def2-mtzvp", {"I": "def2-tzvp"}),
        (("F", "H"), 0.92, "ccecpccpvdz", "ccecp"),
        (("F", "H"), 0.92, "bfdvdz", "bfd-pp"),
        (("Cl", "Cl"), 1.99, "ccecp-he-cc-pvdz", "ccecp-he"),
        (("Cu", "Cu"), 2.22, "cc-pwcvdz-pp", "cc-pvdz-pp"),
        (("Cl", "H"), 1.27, "6-31g(d,p)", {}),
    ],
)
def test_a_core_potential_under_another_name_is_found(pair, length, basis, cores):
    atoms = Atoms(pair, [[0, 0, 0], [0, 0, length]])
    found = pyscf_molecule(atoms, basis)
    right = gto.M(atom=[*zip(pair, atoms.positions, strict=True)], basis=basis, ecp=cores)
    assert found.nelectron == right.nelectron
    assert scf.hf.get_hcore(found) == pytest.approx(scf.hf.get_hcore(right))
    if known := {"def2-mtzvp": -297.15, "ccecpccpvdz": -24.59}.get(basis):
        assert scf.RHF(found).kernel() == pytest.approx(known, abs=0.02)


def test_fci_relaxes_an_open_shell_without_a_word(capfd):
    task = task_for("H2", "fci", charge=1)
    (found,) = task.relax(state_of(task, [[0, 0, 0], [0, 0, 0.9]]))
    assert np.linalg.norm(np.subtract(*found["positions"])) == pytest.approx(1.06, abs=0.01)
    assert capfd.readouterr() == ("", "")


def test_a_property_is_scored_after_relaxation_and_each_molecule_is_listed_once(tmp_path):
    options = {"scaffold": "*C=O", "dipole_target": 2.5, "calls": 12, "baselines": True}
    data = design_molecule("CH2O", tmp_path, **options).to_json()
    assert data["after_relaxation"]
    for design in [*data["designs"], *(run["best"] for run in data["runs"])]:
        atoms = Atoms(design["symbols"], design["positions"], calculator=TBLite(verbosity=0))
        dipole = np.linalg.norm(atoms.get_dipole_moment()) / units.Debye
        value = -atoms.get_potential_energy() - abs(dipole - 2.5)
        assert design["value"] == pytest.approx(value, abs=0.01)
        assert np.abs(atoms.get_forces()).max() < 0.01 or not design["converged"]
    listed = data["molecules"]
    assert len({each["name"] for each in listed}) == len(listed) > 1
    assert (listed[0]["smiles"], listed[0]["relative_energy"]) == ("C=O", 0)
    assert [each["value"] for each in listed] == sorted((e["value"] for e in listed), reverse=True)
    assert ase.io.read(tmp_path / "best-relaxed.xyz").info["smiles"] == "C=O"


@pytest.mark.parametrize("name", ["part.xyz", "PART.XYZ"])
def test_a_scaffold_keeps_its_shape(name, tmp_path):
    part = in_bag_order("CH3OH")[:3]
    ase.io.write(tmp_path / name, part, format="xyz")
    found = design_molecule(
        "CH3OH", tmp_path / "run", scaffold=tmp_path / name, calls=12, relax=False
    )
    for design in found.designs:
        built = Atoms(design["symbols"], design["positions"])[:3]
        assert built.get_all_distances() == pytest.approx(part.get_all_distances(), abs=1e-4)


@pytest.mark.parametrize(("method", "charge"), [("hf", 1), ("fci", 1), ("hf", 0), ("fci", 0)])
def test_forces_and_dipoles_are_slopes_and_do_not_depend_on_the_origin(method, charge):
    task = task_for("H3", method, dipole=1, charge=charge)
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
        ("Cu2 --with hf:basis=cc-pvdz-pp-nr", "not known which core potential"),
        ("Au2 --with hf:basis=pob-tzvp-rev2", "leaves out the core"),
        ("H2 --with hf:bassis=sto-3g", "did you mean 'basis'"),
        ("H2 --with xtp", "did you mean 'xtb'"),
        ("H2 --with math:pi", "no ASE calculator"),
        ("H2 --with ase.calculators.emt:EMT --gap-weight 1", "implemented_properties"),
        ("H2 --dipole-weight nan", "weight must be"),
        ("H2 --energy-weight 0", "all weights are 0"),
        ("H2 --lengths 0.1", "lengths are"),
        ("H2 --score later", "unknown score"),
        ("H2 --checks 3", "--truth"),
        ("H2O --scaffold *C", "whole molecule"),
        ("H2O --scaffold O", "take atoms away"),
        ("H2O --scaffold nothing.xyz", "nothing.xyz"),
    ],
)
def test_bad_input_is_refused_before_any_work(arguments, cause, cli, tmp_path):
    status, _, err = cli("design", "molecule", *arguments.split(), "--out", tmp_path / "run")
    assert (status, len(err.splitlines())) == (2, 1)
    assert cause in err
    assert not (tmp_path / "run").exists()
