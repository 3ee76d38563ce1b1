import itertools
import json
from pathlib import Path

import dimod
import numpy as np
import plain
import pytest

import tangled
from tangled import TangledError, anneal
from tangled.physics.problem_files import load_problem

H, J = {0: 0.5, 3: -0.2}, {(0, 1): 1, (1, 2): -0.7, (2, 0): 0.4, (2, 3): 1.2}
PROBLEM = load_problem(H, J).problem
REFERENCE = json.loads((plain.DATA / "anneals.json").read_bytes())


def schedule_file(points, folder):
    np.savetxt(folder / "schedule.csv", points, delimiter=",")
    return folder / "schedule.csv"


@pytest.mark.parametrize(
    "case", REFERENCE, ids=lambda case: f"{len(case['h'])}-{case['anneal_ns']}"
)
@pytest.mark.parametrize("method", ["se", "se:tolerance=0.01", "tensor"])
def test_it_gives_the_values_of_an_independent_integrator(case, method, tmp_path):
    schedule = case["schedule"] and tangled.load_schedule(schedule_file(case["schedule"], tmp_path))
    couplings = {(u, v): strength for u, v, strength in case["bonds"]}
    (found,) = anneal(case["h"], couplings, case["anneal_ns"], method, schedule=schedule)
    slack = 2e-5
    assert abs(found.magnetizations - case["magnetizations"]).max() <= found.error + slack
    assert abs(found.energy - case["energy"]) <= found.energy_error + 3 * slack
    assert found.error < 0.02


@pytest.mark.parametrize(
    "method", ["pimc:reads=64", "svmc:reads=256", "tensor", "se:tolerance=0.01"]
)
def test_a_line_in_two_rows_is_the_line_in_a_hundred(method, tmp_path):
    s = np.linspace(0, 1, 101)
    found = [
        anneal(
            H,
            J,
            2,
            f"{method}{',' if ':' in method else ':'}schedule={schedule_file(points, tmp_path)}",
        )
        for points in ([[0, 10, 0], [1, 0, 10]], np.column_stack([s, 10 - 10 * s, 10 * s]))
    ]
    assert found[0][0].correlations == pytest.approx(found[1][0].correlations, abs=1e-3)


@pytest.mark.parametrize(
    "method",
    [
        "se",
        "noisy:coupling_sd=0.05,field_sd=0.05",
        "tensor",
        "sa",
        "ground",
        "pimc:sweeps=16",
        "svmc:sweeps=32",
    ],
)
@pytest.mark.parametrize("fields", [{}, H | {7: 0.3, 8: 0}])
def test_samples_have_the_moments_and_follow_the_seed(method, fields):
    (found,), (again,), (other,) = (
        anneal(fields, J, 1, method, reads=2000, seed=n) for n in (1, 1, 2)
    )
    spins = found.samples.astype(float)
    assert abs(spins.mean(axis=0) - found.magnetizations).max() < 0.09
    assert abs(spins.T @ spins / 2000 - found.correlations).max() < 0.09
    energies = load_problem(fields, J).problem.energies(spins)
    assert found.energy == pytest.approx(energies.mean(), abs=0.2)
    assert (found.samples == again.samples).all() and (found.samples != other.samples).any()


@pytest.mark.parametrize("seed", range(6))
def test_ground_weighs_all_ground_states_equally_with_real_strengths(seed):
    generator = np.random.default_rng(seed)
    pairs = [each for each in itertools.combinations(range(8), 2) if generator.random() < 0.4]
    couplings = dict(zip(pairs, generator.choice([0.1, 0.2, 0.3, -0.3], len(pairs)), strict=True))
    fields = generator.choice([0, 0, 0.1], 8)
    every = np.array([*itertools.product([1, -1], repeat=8)])
    energies = load_problem(fields, couplings).problem.energies(every)
    lowest = every[energies < energies.min() + 1e-9]
    (found,) = anneal(fields, couplings, 1, "ground", reads=3000)
    assert found.correlations == pytest.approx(lowest.T @ lowest / len(lowest))
    kinds, counts = np.unique(found.samples, axis=0, return_counts=True)
    assert sorted(kinds.tolist()) == sorted(lowest.tolist())
    assert abs(counts / 3000 - 1 / len(lowest)).max() < 0.04


def test_long_classical_annealing_ends_in_boltzmanns_weights():
    (found,) = anneal(H, J, 1, "sa:sweeps=300,beta=0.6,reads=20000")
    every = np.array([*itertools.product([1, -1], repeat=4)])
    weights = np.exp(-0.6 * PROBLEM.energies(every))
    assert found.magnetizations == pytest.approx(weights @ every / weights.sum(), abs=0.03)


@pytest.mark.parametrize("method", ["se", "tensor", "noisy:reads=100000"])
def test_a_reverse_anneal_starts_from_the_given_spins(method):
    schedule = tangled.load_schedule().along([0, 1, 2, 3], [1, 0.4, 0.4, 1])
    stated = load_problem(H, J).starting_from("+ - - +")
    moments = plain.annealed(stated.problem, schedule.points, 1.5)[1]
    (found,) = anneal(H, J, 1.5, method, schedule=schedule, start={0: 1, 1: -1, 2: -1, 3: 1})
    assert found.magnetizations == pytest.approx(moments[-1, :-1], abs=0.02)
    with pytest.raises(TangledError, match="starting state"):
        anneal(H, J, 1.5, method, schedule=schedule)


def test_the_command_keeps_its_results_and_goes_on(cli, tmp_path, monkeypatch):
    path = Path(__file__).parents[2] / "examples" / "problem.csv"
    command = [
        "anneal",
        path,
        "--anneal-ns",
        "0,5",
        "--anneal-ns",
        3,
        "--reads",
        5,
        "--out",
        tmp_path,
    ]
    data = cli(*command, "--json").json
    assert [(row["anneal_ns"], np.shape(row["samples"])) for row in data] == [
        (0.5, (5, 5)),
        (3, (5, 5)),
    ]
    assert data[0]["energy"] > data[1]["energy"] and (tmp_path / "anneal.png").is_file()
    assert len((tmp_path / "samples.csv").read_text().splitlines()) == 11
    monkeypatch.setattr("tangled.physics.exact.engine.Engine.each", None)
    assert f"{data[1]['energy']:.4f}" in cli(*command).out
    assert tangled.load_run(tmp_path).data["anneals"] == data
    assert "different run" in cli(*command, "--seed", 1).err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "i,j,J\n0,0,0.5\n3,3,-0.2\n0,1,1\n1,2,-0.7\n2,0,0.4\n2,3,1.2\n"),
        ("a.csv", "My problem\n\nJ;i;j\n0,5;0;0\n-0,2;3;3\n1;0;1\n-0,7;1;2\n0,4;2;0\n1,2;2;3\n"),
        ("a.csv", "I,J,j\n0,0,0.5\n3,3,-0.2\n0,1,1\n1,2,-0.7\n2,0,0.4\n2,3,1.2\n"),
        (
            "a.tsv",
            "U\tV\tJ\n0.0\t0.0\t.5\n3\t3\t-2e-1\n0\t1\t1\n1\t2\t-0.7\n2\t0\t0.4\n2\t3\t1.2\n",
        ),
        (
            "a.coo",
            "# vartype=SPIN\n0 0 0.5\n3 3 -0.2\n0 1 0.5\n1 0 0.5\n1 2 -0.7\n0 2 0.4\n2 3 1.2\n",
        ),
        ("a.json", json.dumps(dimod.BQM.from_ising(H, J).to_serializable())),
        ("a.json", json.dumps(dimod.BQM.from_ising(H, J).binary.copy().to_serializable())),
    ],
)
def test_a_file_gives_the_problem_however_it_was_saved(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    found = load_problem(tmp_path / name)
    assert (found.variables, found.offset) == ([0, 1, 2, 3], pytest.approx(0))
    assert found.problem.matrix == pytest.approx(PROBLEM.matrix)


def test_binary_variables_keep_their_energies(tmp_path):
    (tmp_path / "q.coo").write_text("# vartype=BINARY\n0 0 -1\n1 1 -1\n0 1 3\n")
    (found,) = anneal(tmp_path / "q.coo", anneal_ns=1, method="ground")
    assert (found.energy, found.correlations[0, 1]) == pytest.approx((-1, -1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,nan\n1,2,1", "coupling of 0 and 1 must be a finite number"),
        ("0,1,1\n1,2,inf", "coupling of 1 and 2 must be a finite number"),
        ("0,1,x\n1,2,1", "line 1"),
        ("0,1,1\n1,0,1", "2 rows are for 0 and 1"),
        ("0,1\n1,2", "three cells"),
        ("0,1,0,5\n1,2,0,5", "three cells"),
        ('{"h": [1]}', "not the JSON of a dimod model"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause, cli, tmp_path):
    (tmp_path / "bad.csv").write_text(text)
    status, _, said = cli("anneal", tmp_path / "bad.csv", "--anneal-ns", 1)
    assert status == 2 and cause in said


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"J": {(0, 1): np.nan}}, "coupling of 0 and 1 must be a finite number"),
        ({"J": {(0, 0): 1}}, "pair of two variables"),
        ({"anneal_ns": None}, "give anneal_ns"),
        ({"method": "surrogate"}, "only couplings of -1, 0 and 1"),
        ({"method": "se:anneal_ns=3"}, "given twice"),
        ({"method": "sa", "start": "++++"}, "cannot start from a given state"),
        ({"start": "++"}, "each of the 4 variables"),
        ({"device": "cuda:99"}, "not available"),
    ],
)
def test_what_it_cannot_do_is_refused(options, cause):
    with pytest.raises(TangledError, match=cause):
        anneal(**{"h": H, "J": J, "anneal_ns": 1} | options)


def test_a_long_job_states_its_time_before_it_starts(cli, monkeypatch):
    command = ["adjudicate", "ring:20", "2" * 20, "--with", "noisy:field_sd=0.1,draws=100000"]
    assert cli(*command, "--dry-run", "--json").json["seconds"] > 86400
    assert " days of one core" in cli(*command, "--dry-run").out
    monkeypatch.delenv("TANGLED_QUIET", raising=False)
    monkeypatch.setattr("tangled.physics.exact.noisy.Noisy.anneal", lambda *_: exit(9))
    assert " days of one core" in cli(*command).err
    assert tangled.dry_run(tangled.adjudicate, "c60", "2" + "1" * 89).seconds < 1
