from dataclasses import dataclass, replace

import numpy as np
import plain
import pytest

import tangled
from tangled import TangledError, check_simulator
from tangled.game.adjudicators import specs
from tangled.game.adjudicators.simulated import Simulated
from tangled.physics.simulator import SIMULATED, Correlations, Simulator

QUICKER = {"pimc": ":sweeps=16", "noisy": ":field_sd=0.02,reads=3200", "standin": ":size=2"}
OTHERS = ["se:tolerance=0.01", "standin", "dwave.samplers:SimulatedAnnealingSampler"]


@pytest.mark.parametrize("name", [*(kind.name for kind in specs._FREE), *OTHERS])
def test_every_simulator_keeps_what_it_declares(name):
    board = tangled.load_board("diamond", anneal_ns=5)
    assert len(check_simulator(name + QUICKER.get(name, ""), board)) >= 4


@dataclass(frozen=True)
class Lopsided(Simulator):
    """Its first edge counts twice."""

    name = short_name = "lopsided"
    description = "a test"

    claims: str = ""

    def capabilities(self, graph):
        return replace(SIMULATED, **{"symmetric": False} | dict.fromkeys(self.claims.split(), True))

    def _simulate(self, graph, couplings):
        found, (first, second) = (
            np.tile(np.eye(graph.vertices), (len(couplings), 1, 1, 1)),
            graph.endpoints().T,
        )
        weights = np.append(0.8, np.full(len(first) - 1, 0.4))
        found[:, 0, first, second] = found[:, 0, second, first] = -weights * couplings
        return Correlations(found)

    def redrawn(self, seed):
        return self


@pytest.mark.parametrize("claim", ["symmetric", "sampled"])
def test_a_false_claim_is_named(claim):
    assert len(check_simulator(Lopsided)) == 3
    with pytest.raises(TangledError, match=f"declare {claim}=False"):
        check_simulator(Lopsided(claim))


def test_one_that_is_not_symmetric_is_not_tabled_by_symmetry():
    board = tangled.load_board("barbell")
    judge, states = Simulated(board, Lopsided(), "lopsided"), plain.all_states(board)
    found = Lopsided().simulate(board.graph, np.vectorize(plain.COUPLING.get)(states))
    expected = [plain.score(board, each[0]) for each in found.replicates]
    assert tangled.table(board, judge).scores() == pytest.approx(expected)
