"""A dimod sampler that simulates a coherent anneal, so that D-Wave scripts run on a laptop."""

from tangled.core.extras import require_extra

require_extra("dwave", "dimod")

import secrets
from itertools import combinations
from typing import Any

import dimod
import numpy as np

from tangled.core.errors import TangledError, require_count, require_number, unknown
from tangled.core.workers import Workers
from tangled.physics.exact.engine import MOST_SPINS
from tangled.physics.schedule import Schedule, default_schedule
from tangled.studies.annealing import anneal

_USUAL_MICROSECONDS = 0.02
_H_RANGE, _J_RANGE = [-6.0, 6.0], [-2.0, 1.0]  # as on an Advantage2
_WITHOUT_EFFECT = "label", "fast_anneal", "chain_strength", "programming_thermalization"


class CoherentAnnealingSampler(dimod.Sampler, dimod.Structured):
    """Samples from a simulation of a closed system. It is not hardware, and has no temperature.

    It takes a model with any variables. For composites that need a structure, such as
    `EmbeddingComposite`, it also stands for a chip whose qubits are all coupled.
    """

    def __init__(
        self,
        method: str = "schrodinger",
        *,
        schedule: Schedule | None = None,
        workers: Workers = 1,
        device: str = "cpu",
    ) -> None:
        """The arguments are those of `tangled.anneal`."""
        self._options: dict[str, Any] = {"method": method, "workers": workers, "device": device}
        self._schedule = schedule

    @property
    def nodelist(self) -> list[int]:
        return [*range(MOST_SPINS)]

    @property
    def edgelist(self) -> list[tuple[int, int]]:
        return [*combinations(self.nodelist, 2)]

    @property
    def parameters(self) -> dict[str, list]:
        own = "num_reads", "annealing_time", "seed", "anneal_schedule", "initial_state"
        more = "reinitialize_state", "auto_scale", "answer_mode"
        return {name: [] for name in (*own, *more, *_WITHOUT_EFFECT)}

    @property
    def properties(self) -> dict[str, Any]:
        ranges = {"h_range": _H_RANGE, "j_range": [-1.0, 1.0], "extended_j_range": _J_RANGE}
        times = {"default_annealing_time": _USUAL_MICROSECONDS}
        return {"category": "software", "method": self._options["method"]} | times | ranges

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        num_reads: int = 1,
        annealing_time: float | None = None,
        seed: int | None = None,
        anneal_schedule: Any = None,
        initial_state: Any = None,
        reinitialize_state: bool = True,
        auto_scale: bool = False,
        answer_mode: str = "raw",
        **others: Any,
    ) -> dimod.SampleSet:
        """The parameters mean what they do on a chip, and times are in microseconds."""
        self.remove_unknown_kwargs(**others)
        require_count("num_reads", num_reads)
        if answer_mode not in ("raw", "histogram"):
            raise unknown("answer_mode", answer_mode, ("raw", "histogram"))
        if not reinitialize_state:
            raise TangledError("every read starts from initial_state: set reinitialize_state=True")
        schedule, microseconds = self._course(annealing_time, anneal_schedule)
        if not bqm.num_variables:
            return dimod.SampleSet.from_samples_bqm((np.empty((num_reads, 0)), []), bqm)
        spins = bqm.change_vartype(dimod.SPIN, inplace=False)
        if auto_scale:
            spins.normalize(_H_RANGE, _J_RANGE)
        if initial_state is not None:  # as on a chip, 0 stands for -1, and 3 for an unused qubit
            given = dict(
                initial_state if hasattr(initial_state, "keys") else enumerate(initial_state)
            )
            initial_state = {name: value or -1 for name, value in given.items()}
        (found,) = anneal(
            spins,
            anneal_ns=1000 * microseconds,
            reads=num_reads,
            schedule=schedule,
            start=initial_state,
            seed=secrets.randbits(62) if seed is None else seed,
            **self._options,
        )
        values = found.samples if bqm.vartype is dimod.SPIN else (found.samples + 1) // 2
        info = {key: found[key] for key in ("method", "description", "anneal_ns", "error")}
        samples = dimod.SampleSet.from_samples_bqm((values, found.variables), bqm, info=info)
        return samples if answer_mode == "raw" else samples.aggregate()

    def _course(self, microseconds: float | None, points: Any) -> tuple[Schedule | None, float]:
        if points is None:
            microseconds = _USUAL_MICROSECONDS if microseconds is None else microseconds
            require_number("annealing_time", microseconds, positive=True)
            return self._schedule, microseconds
        if microseconds is not None:
            raise TangledError("give one of annealing_time and anneal_schedule, as on a chip")
        if "schedule" in self._options["method"].lower():
            raise TangledError("with anneal_schedule, give the sampler its A and B as schedule=")
        if np.shape(points)[1:] != (2,):
            raise TangledError("anneal_schedule is a list of pairs: microseconds, and s")
        times, s = np.transpose(points)
        return (self._schedule or default_schedule()).along(times, s), float(times[-1])
