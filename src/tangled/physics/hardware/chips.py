"""A structured dimod sampler, behind the few calls that buying needs."""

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
from tangled.physics.hardware.ledger import Entry, Ledger
from tangled.physics.hardware.requests import Reads

MOST_EXACT_SPINS = 14  # of a part that the stand-in anneals exactly
# As D-Wave publishes them for Advantage2 system 1. A read is the longest readout, and a delay.
_PROGRAMMING_SECONDS, _SECONDS_A_READ = 33.6e-3, (101 + 60.6) * 1e-6
TYPICAL_TIMES = 0.005, 2000.0  # of a fast anneal, in microseconds
_RESUME = "nothing is lost, and the same command goes on from here"


class Refused(TangledError):
    """The solver did not run the request, so it cost nothing."""


class Forgotten(TangledError):
    """The solver knows nothing of the request."""


def typical_seconds(reads: int, anneal_ns: float) -> float:
    return _PROGRAMMING_SECONDS + reads * (_SECONDS_A_READ + anneal_ns * 1e-9)


def require_anneal_time(name: str, anneal_ns: float, least: float, most: float) -> None:
    """`least` and `most` are in microseconds."""
    if not least <= anneal_ns / 1000 <= most:
        raise TangledError(
            f"{name} anneals in {least * 1000:g} to {most * 1000:g} ns, not in "
            f"{anneal_ns:g}: change --anneal-ns"
        )


class Chip:
    """A structured sampler, with the qubits and couplers that work."""

    def __init__(self, sampler: Any, name: str) -> None:
        self.sampler, self.name = sampler, name
        self.looked_up: set[str] = set()  # the labels of lost requests that it was asked about

    def name_in(self, ledger: Ledger) -> str:
        """The name under which `ledger` keeps its answers."""
        return self.name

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
        times = self.sampler.properties.get("fast_anneal_time_range", (0, np.inf))
        require_anneal_time(self.name, anneal_ns, *times)

    def send(self, model: Any, reads: int, anneal_ns: float, label: str) -> Any:
        """A ticket for `wait`. Errors of the solver surface only there."""
        with self.explained():
            return self.sampler.sample(model, **self.parameters(reads, anneal_ns, label))

    def wait(self, ticket: Any, timeout: float, keep_id: Callable[[str], None]) -> Reads:
        """`keep_id` gets the problem's id, if that is known before its answer."""
        known: Any = None
        with self.explained():
            for _ in patiently(timeout, 0.02):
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
        with explained_errors(self.name):
            yield


def patiently(timeout: float, pause: float) -> Iterator[None]:
    deadline = time.monotonic() + timeout
    while True:
        yield
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s")
        time.sleep(pause)


@contextmanager
def explained_errors(name: str, token: str | None = None) -> Iterator[None]:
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
                f"{name} is offline, or not open to this account, or no longer has a graph_id "
                "that is pinned: try later, or choose one from `dwave solvers --list` with "
                "dwave:solver=NAME"
            )
        elif isinstance(error, ocean.SolverFailureError | ocean.CanceledFutureError):
            kind, cause = Refused, f"{name} refused the request ({said or 'it was cancelled'})"
        elif isinstance(error, TimeoutError | ocean.PollingTimeout | api.RequestTimeout):
            cause = f"{name} timed out ({said}): a request that was sent is collected next time"
        else:
            cause = f"asking {name} failed with {type(error).__name__} ({said})"
        raise kind(f"{cause}; {_RESUME}") from None
