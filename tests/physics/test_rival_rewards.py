import pickle

import numpy as np
import plain
import pytest
from dwave.samplers import SimulatedAnnealingSampler

import tangled
from tangled import TangledError, adjudicate, compare, load_board, make_adjudicator
from tangled.physics.exact.schrodinger import Schrodinger

SAMPLER = "dwave.samplers:SimulatedAnnealingSampler"


@pytest.mark.parametrize("name", ["pimc", "svmc"])
def test_monte_carlo_favors_the_ground_states_that_the_anneal_favors(name):
    found, ground, exact = (adjudicate("barbell", "3223232", each) for each in (name, "gs", "se"))
    assert abs(found.scores - exact.scores) < abs(ground.scores - exact.scores) / 2
    assert 0 < found.errors[0] < 0.2


@pytest.mark.parametrize("name", ["pimc:sweeps=8,reads=32", "svmc:sweeps=8,reads=32"])
def test_an_answer_rests_on_its_seed_and_not_on_its_batch(name):
    states = plain.random_states(load_board("c20"), 3)
    together, other = (adjudicate("c20", states, f"{name},seed={seed}").scores for seed in (0, 1))
    assert [adjudicate("c20", state, name).scores[0] for state in states] == together.tolist()
    assert (together != other).any()


@pytest.mark.parametrize("mark", ":,")
def test_a_dimod_sampler_gets_the_parameters_of_its_spec(mark, monkeypatch):
    calls, sample = [], SimulatedAnnealingSampler.sample

    def spy(self, model, **options):
        calls.append(options)
        return sample(self, model, **options)

    monkeypatch.setattr(SimulatedAnnealingSampler, "sample", spy)
    spec = f"{SAMPLER}{mark}num_reads=4,beta_range=(0.1,3),beta_schedule_type=linear"
    adjudicate("k3", "333", spec)
    wanted = {"num_reads": 4, "beta_range": [0.1, 3], "beta_schedule_type": "linear"}
    assert calls and all(each.items() >= wanted.items() for each in calls)
    assert make_adjudicator("k3", spec).identity != make_adjudicator("k3", SAMPLER).identity
    with pytest.raises(TangledError, match="did you mean 'num_sweeps'"):
        make_adjudicator("k3", f"{SAMPLER}:num_sweep=4")


def test_a_few_true_calls_correct_most_errors_and_no_more_are_made(monkeypatch, empty_cache):
    board, asked, simulate = load_board("barbell"), [], Schrodinger._simulate
    truth = "se:anneal_ns=2"  # which learned was never taught
    before = compare(board, truth, "learned:anneal_ns=2")

    def counted(self, graph, couplings):
        asked.append(len(couplings))
        return simulate(self, graph, couplings)

    monkeypatch.setattr(Schrodinger, "_simulate", counted)
    judge = make_adjudicator(board, f"corrected:of=sa,truth=({truth}),calls=60")
    assert not asked
    pickle.loads(pickle.dumps(judge)).judge("2" * 7)  # as a worker would
    after = compare(board, truth, judge)
    assert 0 < sum(asked) <= 60 and after.misjudged < before.misjudged / 2
    assert after.seconds_per_state > 0


def test_a_paid_truth_is_priced_and_a_network_remembers_its_reward(tmp_path, small_presets):
    cost = tangled.dry_run(tangled.train, "moser", tmp_path, "corrected:truth=standin,calls=20")
    assert 10 < cost.adjudicators[0]["problems"] <= 20
    tangled.train("k3", tmp_path, "corrected:calls=5", iterations=1)
    agent = tangled.make_agent("k3", f"AZ[1,{tmp_path}]")
    assert agent.env.adjudicator.identity == make_adjudicator("k3", "corrected:calls=5").identity


def test_a_states_time_is_measured_without_its_table():
    def counted(board, states):
        asked.append(len(states))
        return np.zeros(len(states))

    asked = []
    table = tangled.table("p3", counted)
    asked.clear()
    assert compare("p3", "gs", table).seconds_per_state is not None and asked
    assert compare("p3", "gs", "standin", sample=2).seconds_per_state is None
