import numpy as np

from tangled import Task, design_task
from tangled.core.seeding import numbered_keys
from tangled.design.tasks.replayed_task import ReplayedTask
from tangled.design.tasks.users_task import UsersTask


class Purse(Task):
    """Coins of 1 to 3 that add up to 12, so that episodes differ in length and in legal moves."""

    actions, horizon = 3, 12

    def initial(self, count):
        return np.zeros((count, 3))

    def legal(self, states):
        return (states @ [1, 2, 3])[:, None] + [1, 2, 3] <= 12

    def step(self, states, actions):
        return states + np.eye(3)[actions]

    def reward(self, states):
        return -abs(states - [2, 2, 2]).sum(axis=1)


def test_every_revised_design_is_one_that_the_rules_allow():
    task = ReplayedTask(UsersTask(Purse))
    parents = task.playout(task.initial(200), numbered_keys(0, np.arange(200)))
    children = task.offspring(parents, [], None, np.random.default_rng(0))
    assert ((children + 1).sum(axis=1) == 12).all() and task.done(children).all()
    assert 0.5 < (children != parents).any(axis=1).mean() < 1


def test_a_task_is_revised_where_it_can_be(tmp_path):
    found = design_task(Purse, tmp_path, calls=20)
    assert (found.runs[0]["method"], found.best["state"]) == ("Bayesian optimization", [2, 2, 2])
