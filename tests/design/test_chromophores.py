import numpy as np
import pytest
from pyscf import ao2mo, fci, gto, mcscf, scf, tdscf
from rdkit import Chem
from scipy.spatial.distance import pdist

from tangled import TangledError, check_task, design_chromophore, levels
from tangled.core.protocols import Env
from tangled.core.seeding import numbered_keys
from tangled.design.designers.measures import top_ten
from tangled.design.tasks.chromophores.methods import method_named
from tangled.design.tasks.chromophores.model import build_model
from tangled.design.tasks.chromophores.objectives import ERRORS, make_objective
from tangled.design.tasks.chromophores.skeletons import read_skeleton, smiles_of
from tangled.design.tasks.chromophores.task import ChromophoreTask
from tangled.learn.gaussian_process import Posterior

pytestmark = pytest.mark.slow

PENTALENE = "C1=CC2=CC=CC2=C1"


def field_of(smiles):
    """PySCF's Hartree-Fock solution of our model."""
    model, molecule = build_model(read_skeleton(smiles)), gto.M(verbose=0)
    size, molecule.nelectron, molecule.incore_anyway = len(model.places), 2 * model.pairs, True
    field, same = scf.RHF(molecule), np.eye(size)
    field.get_hcore, field.get_ovlp = (lambda *_: model.one_body), (lambda *_: same)
    field._eri = ao2mo.restore(8, np.einsum("ij,kl,ik->ijkl", same, same, model.repulsion), size)
    filled = model.orbitals[:, : model.pairs]
    return model, field.run(2 * filled @ filled.T, conv_tol=1e-12)


def by_dense_matrix(field, orbitals, electrons):
    """The energies of the singlets and of the triplets, above the lowest singlet."""
    space = mcscf.CASCI(field, orbitals, electrons)
    integrals = space.get_h1eff()[0], space.get_h2eff()
    places, dense = fci.direct_spin1.pspace(*integrals, orbitals, electrons, np=10**4)
    energies, states = np.linalg.eigh(dense)
    states = states[np.argsort(places), :24].T.copy()
    spins = np.array([fci.spin_square(each, orbitals, electrons)[1] for each in states]).round()
    singlets, triplets = (energies[: len(spins)][spins == each] for each in (1, 3))
    return singlets - singlets[0], triplets - singlets[0], states[spins == 1]


@pytest.mark.parametrize(
    "smiles",
    ["C1=CC=C1", "c1ccccc1", "c1ncncn1", "c1cn[nH]c1", "C=C1C=CC=C1", "C=CC=CC=C", "Nc1ccnnc1"],
)
def test_full_ci_equals_a_dense_diagonalization(smiles):
    model, field = field_of(smiles)
    space = len(model.places), 2 * model.pairs
    singlets, triplets, states = by_dense_matrix(field, *space)
    density = field.mo_coeff @ fci.direct_spin1.trans_rdm1(*states[:2], *space) @ field.mo_coeff.T
    dipole = density.diagonal() @ model.places / 0.529177
    wanted = [
        singlets[1],
        triplets[0],
        triplets[1],
        2 / 3 * singlets[1] / 27.2114 * dipole @ dipole,
    ]
    (found,) = levels(smiles, "fci", full=True)
    assert [found[key] for key in ("s1", "t1", "t2", "strength")] == pytest.approx(wanted, abs=1e-4)


def test_the_approximations_equal_pyscf():
    _, field = field_of("c1cc2[nH]ccc2[nH]1")
    singlets, triplets, _ = by_dense_matrix(field, 6, 6)
    (active,), (singles,) = (levels("c1cc2[nH]ccc2[nH]1", each) for each in ("cas", "CIS"))
    assert (active["s1"], active["t1"]) == pytest.approx((singlets[1], triplets[0]), abs=1e-4)
    for key, singlet in ("s1", True), ("t1", False):
        wanted = tdscf.TDA(field).run(singlet=singlet, nstates=8).e[0]
        assert singles[key] == pytest.approx(wanted, abs=1e-4)


def test_levels_are_near_the_best_estimates_and_only_the_right_gap_is_inverted(cli):
    """The estimates are from QUESTDB (P.-F. Loos and others)."""
    known = {"c1ccc2ccccc2c1": (4.276, 3.15), "c1ccnnc1": (5.245, 4.341), "C=CC=C": (6.222, 3.362)}
    found = cli("levels", *known, "--json").json
    assert [(x["s1"], x["t1"]) for x in found] == [
        pytest.approx(x, abs=0.3) for x in known.values()
    ]
    heptazine, pentalene = levels(["C1=NC2=NC=NC3=NC=NC(=N1)N23", PENTALENE])
    assert heptazine["s1"] < heptazine["t1"]
    assert pentalene["s1"] > pentalene["t1"]


@pytest.mark.parametrize(
    "names",
    [
        ["C=CC1=NC=C2C=CC=C21", "C=CC1=C2C=CC=C2C=N1", "[13CH2]=CC1=C2C=CC=C2C=N1"],
        ["c1ccccc1", "[2H]c1ccccc1", "[H:1][c:2]1ccccc1"],
        ["N=Cc1ccccc1", "[H]/N=C/c1ccccc1", "[H]/N=C\\c1ccccc1"],
        ["C=CC=CC=CN", "C=C/C=C/C=C/N", "N/C=C/C=CC=C"],
    ],
)
def test_kekule_structures_labels_and_written_hydrogens_change_nothing(names):
    first, *others = ([row["s1"], row["t1"]] for row in levels(names))
    assert others == [pytest.approx(first, abs=1e-6)] * 2


def test_a_stated_double_bond_keeps_its_side_and_single_bonds_make_room():
    for smiles, apart in ("C=C/C=C\\C=C", 2.8), ("C=C/C=C/C=C", 3.7):
        assert np.linalg.norm(np.subtract(*read_skeleton(smiles).places[[1, 4]])) == pytest.approx(
            apart, abs=0.01
        )
    crowded = read_skeleton("C=Cc1c(C=C)c(C=C)ccc1")
    assert np.sort(pdist(crowded.places))[len(crowded.bonds)] > 2.2


@pytest.mark.parametrize("method", ["fci", "cas", "cis"])
def test_the_second_triplet_may_be_the_partner_of_the_first(method):
    (found,) = levels("C=C1C(=C)C1=C", method, full=True)
    assert found["t2"] == pytest.approx(found["t1"], abs=1e-3)
    assert method != "fci" or found["t1"] == pytest.approx(3.05, abs=0.005)


def test_levels_do_not_depend_on_how_a_molecule_is_written():
    for smiles in PENTALENE, "Nc1ccnnc1", "C=C1N=CC=C1C=C":
        ways = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 4, 1, kekuleSmiles=True)
        found = levels([f" {smiles}\n", *ways])
        assert np.ptp([[each["s1"], each["t1"]] for each in found], axis=0).max() < 1e-5


@pytest.mark.parametrize(
    ("smiles", "cause"),
    [
        ("c1ccoc1", "it has O"),
        ("Cc1ccccc1", "saturated carbon"),
        ("c1cc[nH+]cc1", "charge"),
        ("[CH2]C=C", "radical"),
        ("C=CC#N", "triple bond"),
        ("C=C.C=C", "several molecules"),
        ("C1=CC=CC=CC=C1", "ring of 8"),
        ("c1ccccc1/C=C\\c1ccccc1", "cannot lie flat"),
        ("N1C=C1", "ground state is no singlet"),
        ("[H+].c1ccccc1", "charge"),
        ("[H][H]", "no double bond"),
        ("C=C" * 8, "limit is 14"),
        ("c1cccc1", "no valid SMILES"),
        ("benzene", "no valid SMILES"),
        ("C=C C=C", "not one SMILES"),
    ],
)
def test_what_the_model_cannot_describe_is_refused_by_name(smiles, cause, cli):
    status, out, err = cli("levels", "C=C", smiles)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize("scaffold", [None, "c1cc[nH]c1"])
def test_every_design_obeys_the_rules_and_has_one_key(scaffold):
    task = ChromophoreTask(method_named("cis"), make_objective("color", None), 10, scaffold)
    check_task(task)
    built = Env.playout(task, task.initial(60), numbered_keys(0, np.arange(60)))
    generator = np.random.default_rng(0)
    children = [task.offspring(built, [], mates, generator) for mates in (None, built[::-1])]
    states = np.concatenate([built, *children])
    names = [smiles_of(state[:-1]) for state in states]
    keys = task.key(states).tolist()
    assert 100 < len({*names}) == len({*keys}) == len({*zip(names, keys, strict=True)})
    for molecule in map(Chem.MolFromSmiles, names):
        rings = molecule.GetRingInfo().AtomRings()
        assert 8 <= molecule.GetNumAtoms() <= 10
        assert all(5 <= len(ring) <= 7 for ring in rings)
        assert len(molecule.GetSubstructMatches(Chem.MolFromSmarts("[#7]~[#7]"))) <= 1
        assert not molecule.HasSubstructMatch(Chem.MolFromSmarts("[NH]=*"))
        assert not any(atom.GetNumRadicalElectrons() for atom in molecule.GetAtoms())
        assert not scaffold or any(len(ring) == 5 for ring in rings)


def test_the_command_lists_distinct_molecules_with_their_true_levels(cli, tmp_path):
    words = "design chromophore --objective fission --atoms 8 --with cis --truth fci --seeds 2"
    data = cli(
        *words.split(), "--checks", 3, "--calls", 22, "--baselines", "--out", tmp_path, "--json"
    ).json
    assert {run["designer"] for run in data["runs"]} == {
        "agent",
        "random search",
        "genetic algorithm",
    }
    assert {run["calls"] for run in data["runs"]} == {22}
    cheap, _, checked = data["regret"]
    assert checked["regret"] <= cheap["regret"]
    names = [design["smiles"] for design in data["designs"]]
    assert len({*names}) == 8
    for design, true in zip(data["designs"], levels(names, "fci"), strict=True):
        assert (design["s1"], design["t1"]) == pytest.approx((true["s1"], true["t1"]))
    stored = [*Chem.SDMolSupplier(str(tmp_path / "designs.sdf"))]
    assert [each.GetProp("smiles") for each in stored] == names
    assert (tmp_path / "designs.smi").read_text().split()[::2] == names
    assert (tmp_path / "best.png").exists()


@pytest.mark.parametrize("strategy", ["revise", "build"])
def test_a_users_objective_and_more_calls_continue_a_run(strategy, tmp_path, user_module):
    name = user_module("def low(smiles, levels):\n    return -levels['t1']")
    options = {"atoms": 8, "strategy": strategy, "scaffold": "c1ccccc1"}
    short, long = (
        design_chromophore(f"{name}:low", tmp_path / "run", "cis", calls=calls, **options)
        for calls in (12, 24)
    )
    steps = short.runs[0]["progress"]
    assert long.runs[0]["progress"][: len(steps)] == steps
    assert long.best["value"] == -long.best["t1"]


@pytest.mark.parametrize("name", ["fission", "inverted", "color"])
def test_a_larger_error_never_raises_a_value(name):
    objective = make_objective(name, None)
    numbers = np.random.default_rng(0).uniform(0, 3, (len(objective.inputs), 1000))
    sure = numbers * np.array([[1 - (each in ERRORS) / 2] for each in objective.inputs])
    assert (objective.formula(*numbers) < objective.formula(*sure)).all()


def test_the_guide_beats_plain_optimization_and_more_calls_continue_its_run(tmp_path):
    options = {"wavelength": 480, "atoms": 9}
    short, long = (
        design_chromophore("color", tmp_path / "a", calls=n, **options) for n in (10, 18)
    )
    plain = design_chromophore("color", tmp_path / "b", calls=18, strategy="revise", **options)
    assert [run["method"] for run in (*long.runs, *plain.runs)] == [
        "network-guided optimization",
        "Bayesian optimization",
    ]
    steps = short.runs[0]["progress"]
    assert long.runs[0]["progress"][: len(steps)] == steps
    assert long.runs[0]["top_ten"] > 2 * plain.runs[0]["top_ten"]
    assert "No better method has checked" in long.report.read_text(encoding="utf-8")
    with pytest.raises(TangledError, match="no strategy guide"):
        design_chromophore(lambda *_: 0, tmp_path / "c", strategy="guide")


def test_a_run_keeps_the_method_that_it_began_with(tmp_path):
    for method in "cis", None:
        found = design_chromophore("color", tmp_path, method, atoms=8, calls=10, strategy="revise")
    assert found.runs[0]["reward"] == "CIS"


def test_the_top_ten_count_each_design_once():
    found = top_ten([1, 1, 2, 3], [1.0, 1.0, None, 3.0])
    assert found == {"top_ten": 2, "top_ten_auc": 1.25}
    assert top_ten([*range(12)], [*range(12)])["top_ten"] == 6.5


def test_the_gaussian_process_is_sure_of_what_it_has_seen_and_not_of_the_rest():
    generator = np.random.default_rng(0)
    prints = generator.integers(0, 2, (60, 30)).astype(float)
    outputs = prints @ generator.normal(size=(30, 1))
    draws = Posterior(prints[:50], outputs[:50], generator.normal(size=(200, 1))).draws(prints)[
        ..., 0
    ]
    assert np.corrcoef(draws.mean(axis=0)[50:], outputs[50:, 0])[0, 1] > 0.8
    assert draws.std(axis=0)[:50].max() < draws.std(axis=0)[50:].min()
