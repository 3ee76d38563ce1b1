"""A structured dimod sampler, and D-Wave's own, behind the few calls that buying needs."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.core.seeding import digest
from tangled.physics.hardware.ledger import Entry
from tangled.physics.hardware.requests import Reads

# Of an Advantage system in 2022, as Ocean records it, for a chip that does not state its own.
_PROGRAMMING_SECONDS, _SECONDS_A_READ = 15.1e-3, 0.256e-3
_SECONDS_ON_THE_WAY = 10  # a request this young may still arrive, though its sender has stopped
_RESUME = "nothing is lost, and the same command goes on from here"


class Refused(TangledError):
    """The solver did not run the request, so it cost nothing."""


class Forgotten(TangledError):
    """The solver knows nothing of the request."""


def typical_seconds(reads: int, anneal_ns: float) -> float:
    return _PROGRAMMING_SECONDS + reads * (_SECONDS_A_READ + anneal_ns * 1e-9)


class Chip:
    """A structured sampler, with the qubits and couplers that work."""

    def __init__(self, sampler: Any, name: str) -> None:
        self.sampler, self.name = sampler, name

    @cached_property
    def network(self) -> nx.Graph:
        network = nx.empty_graph(self.sampler.nodelist)
        network.add_edges_from(self.sampler.edgelist)
        if not all(isinstance(qubit, int | np.integer) for qubit in network):
            raise TangledError(f"the qubits of {self.name} must be whole numbers: relabel them")
        return network

    @cached_property
    def graph_id(self) -> str:
        """It changes when a qubit or a coupler fails, and the embeddings must change with it."""
        return digest(np.array(self.sampler.edgelist).tolist())

    def seconds(self, qubits: int, reads: int, anneal_ns: float) -> float:
        return typical_seconds(reads, anneal_ns)

    def parameters(self, reads: int, anneal_ns: float, label: str) -> Record:
        # Without auto_scale=False, a board with no purple edge would run at J = -2.
        wanted = {"num_reads": reads, "annealing_time": anneal_ns / 1000, "label": label}
        wanted |= {"fast_anneal": True, "auto_scale": False}
        return {key: value for key, value in wanted.items() if key in self.sampler.parameters}

    def check(self, anneal_ns: float) -> None:
        least, most = self.sampler.properties.get("fast_anneal_time_range", (0, np.inf))
        if not least <= anneal_ns / 1000 <= most:
            raise TangledError(
                f"{self.name} anneals in {least * 1000:g} to {most * 1000:g} ns, not in "
                f"{anneal_ns:g}: change --anneal-ns"
            )

    def send(self, model: Any, reads: int, anneal_ns: float, label: str) -> Any:
        """A ticket for `wait`. Errors of the solver surface only there."""
        with self.explained():
            return self.sampler.sample(model, **self.parameters(reads, anneal_ns, label))

    def wait(self, ticket: Any, timeout: float, keep_id: Callable[[str], None]) -> Reads:
        """`keep_id` gets the problem's id, if that is known before its answer."""
        known: Any = None
        with self.explained():
            for _ in _patiently(timeout, 0.02):
                if ticket.done():
                    break
                with suppress(TimeoutError):
                    if not known and (known := ticket.wait_id(timeout=0)):
                        keep_id(known)
            return Reads.of(ticket)

    def recover(self, entry: Entry, timeout: float) -> Reads:
        """The answer to a request that an earlier process sent."""
        raise Forgotten(f"{self.name} keeps no answers")

    @contextmanager
    def explained(self) -> Iterator[None]:
        with _explained(self.name):
            yield


class Leap(Chip):
    """A D-Wave machine, through the user's account."""

    def __init__(self, sampler: Any) -> None:
        super().__init__(sampler, sampler.solver.name)
        if "fast_anneal" not in sampler.parameters:
            raise TangledError(f"{self.name} has no fast anneal: choose an Advantage2 solver")

    @classmethod
    def connect(cls, solver: str) -> "Leap":
        """As Ocean is configured. `solver` is a name, a filter, or empty for any Zephyr chip."""
        from dwave.system import DWaveSampler

        token = ocean_configuration().get("token")
        if not token:
            raise TangledError(
                "there is no D-Wave token: run `dwave config create`, or set DWAVE_API_TOKEN; "
                "without an account, use standin, surrogate or tensor"
            )
        with _explained(f"the solver {solver}" if solver else "an Advantage2 solver", token):
            return cls(DWaveSampler(solver=solver or {"topology__type": "zephyr"}))

    @cached_property
    def graph_id(self) -> str:
        return str(self.sampler.solver.graph_id or super().graph_id)

    def seconds(self, qubits: int, reads: int, anneal_ns: float) -> float:
        estimate = self.sampler.solver.estimate_qpu_access_time
        try:
            return float(estimate(qubits, num_reads=reads, annealing_time=anneal_ns / 1000)) / 1e6
        except (KeyError, ValueError):  # a timing model that this Ocean does not know
            return typical_seconds(reads, anneal_ns)

    def recover(self, entry: Entry, timeout: float) -> Reads:
        from dwave.cloud.api import Problems
        from dwave.cloud.api.exceptions import ResourceNotFoundError
        from dwave.cloud.coders import decode_qp_numpy

        label = entry.label
        query = {"id": entry.problem_id} if entry.problem_id else {"label": label}
        with self.explained(), Problems.from_config(self.sampler.client.config) as problems:
            for _ in _patiently(timeout, 1):
                found = []
                with suppress(ResourceNotFoundError):
                    found = [
                        each for each in problems.list_problems(**query) if each.label == label
                    ]
                if not found and abs(time.time() - entry.sent) < _SECONDS_ON_THE_WAY:
                    continue
                if not found:
                    raise Forgotten(f"{self.name} has no problem {entry.problem_id or label}")
                if found[0].status.value in ("FAILED", "CANCELLED"):
                    raise Refused(f"{self.name} did not run the problem {found[0].id}")
                if found[0].status.value == "COMPLETED":
                    break
            encoded = problems.get_problem_answer(found[0].id).model_dump()
        answer = decode_qp_numpy({"type": "ising", "answer": encoded})
        qubits, seconds = answer["active_variables"], answer["timing"]["qpu_access_time"] / 1e6
        spins, counts = answer["solutions"][:, qubits], answer["num_occurrences"]
        return Reads(spins, qubits.tolist(), counts, found[0].id, seconds)

    @contextmanager
    def explained(self) -> Iterator[None]:
        with _explained(self.name, self.sampler.client.config.token):
            yield


def ocean_configuration() -> Record:
    """From Ocean's own files and variables. It holds the token, so it is never stored or shown."""
    from dwave.cloud.config import load_config

    try:
        return load_config()
    except Exception as error:  # its message may quote the line with the token
        raise TangledError(
            f"cannot read Ocean's configuration ({type(error).__name__}): check the file, "
            "DWAVE_CONFIG_FILE and DWAVE_PROFILE with `dwave config inspect`"
        ) from None


def _patiently(timeout: float, pause: float) -> Iterator[None]:
    deadline = time.monotonic() + timeout
    while True:
        yield
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s")
        time.sleep(pause)


@contextmanager
def _explained(name: str, token: str | None = None) -> Iterator[None]:
    """Turn a sampler's errors into ours, without the token or a traceback that could hold it."""
    from dwave.cloud import exceptions as ocean
    from dwave.cloud.api import exceptions as api

    try:
        yield
    except (TangledError, sqlite3.Error):
        raise
    except Exception as error:
        said = str(error).replace(token, "[token]") if token else str(error)
        kind: type[TangledError] = TangledError
        if isinstance(error, api.ResourceAuthenticationError | api.ResourceAccessForbiddenError):
            cause = "D-Wave refused the token: renew it with `dwave config create`"
        elif isinstance(error, ocean.SolverOfflineError):
            kind, cause = Refused, f"{name} is offline: try later"
        elif isinstance(error, ocean.SolverNotFoundError):
            cause = (
                f"{name} is offline, or not open to this account: try later, or choose one from "
                "`dwave solvers --list` with dwave:solver=NAME"
            )
        elif isinstance(error, ocean.SolverFailureError | ocean.CanceledFutureError):
            kind, cause = Refused, f"{name} refused the request ({said or 'it was cancelled'})"
        elif isinstance(error, TimeoutError | ocean.PollingTimeout | api.RequestTimeout):
            cause = f"{name} timed out ({said}): a request that was sent is collected next time"
        else:
            cause = f"asking {name} failed with {type(error).__name__} ({said})"
        raise kind(f"{cause}; {_RESUME}") from None
