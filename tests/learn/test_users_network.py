import sys
from pathlib import Path

import pytest
import torch
from torch import nn

from tangled import TangledError, audit, experiment, make_agent, tournament, train
from tangled.agents.stored_networks import StoredNetwork
from tangled.core.arrays import fingerprint

pytestmark = pytest.mark.slow

SOURCE = """
from torch import nn
class Net(nn.Module):
    def __init__(self, features, actions):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(features, 32), nn.BatchNorm1d(32), nn.Dropout(0.1))
        self.policy, self.value = nn.Linear(32, actions), nn.Linear(32, 1)
    def forward(self, seen):
        hidden = self.body(seen).relu()
        return self.policy(hidden), self.value(hidden)
"""


class Linear(nn.Module):
    def __init__(self, features, actions, answer=lambda out: (out[:, 1:], out[:, 0])):
        super().__init__()
        self.layer, self.answer = nn.Linear(features, actions + 1), answer

    def forward(self, seen):
        return self.answer(self.layer(seen))


def test_a_named_module_learns_and_is_never_imported_by_its_file(cli, user_module):
    name = f"{user_module(SOURCE)}:Net"
    command = ["train", "diamond", "--with", "gs", "--network", name, "--games", 512, "--out"]
    for folder, counts, workers in ("whole", [12], 1), ("split", [5, 12], 2):
        for count in counts:
            assert cli(*command, folder, "--iterations", count, "--workers", workers).status == 0
    assert len({fingerprint(StoredNetwork.load(Path(f)).weights) for f in ("whole", "split")}) == 1
    del sys.modules[name.partition(":")[0]]
    with pytest.raises(TangledError, match="never imports"):
        make_agent("diamond", "AZ[0,whole]")
    assert name.partition(":")[0] not in sys.modules
    accuracy = audit("diamond", f"AZ[0,whole,network={name}]", referee="gs").accuracy
    assert accuracy > audit("diamond", "Random", referee="gs").accuracy + 0.15
    assert "different run" in cli("train", "diamond", "--with", "gs", "--out", "whole").err


def test_an_instance_is_trained_as_a_copy_in_an_experiment(tmp_path, small_presets):
    module, agents = Linear(15, 9), ["AZ[2,SE]", "AZ[2,SA]"]
    before = module.layer.weight.clone()
    found = experiment("k3", tmp_path, agents=agents, games=4, network=module, workers=2)
    assert torch.equal(module.layer.weight, before)
    stored = StoredNetwork.load(found.training["SE"].folder).weights["whole.module.layer.weight"]
    assert 0 < abs(stored - before.detach().numpy()).max() < 0.2
    agent = make_agent("k3", f"AZ[2,{tmp_path / 'truth'}]", network=Linear)
    assert tournament("k3", [agent, "Random"], games=2).matches[0].games == 2
    with pytest.raises(TangledError, match="do not fit this network"):
        make_agent("k3", f"AZ[2,{tmp_path / 'truth'}]", network=Linear(15, 8))


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (Linear(15, 8), r"must return logits \[2, 9\] and values \[2\], not \[2, 8\] and \[2\]"),
        (Linear(15, 9, lambda out: out), r"not \[2, 10\]"),
        (Linear(14, 9), r"given observations \[2, 15\], failed"),
        (nn.ReLU(), "is no network"),
        (7, "is no network"),
        ("dense", "--set network=KIND"),
    ],
)
def test_a_bad_network_is_refused_before_anything_is_written(network, cause, tmp_path):
    with pytest.raises(TangledError, match=cause):
        train("k3", tmp_path / "run", network=network)
    assert not (tmp_path / "run").exists()
