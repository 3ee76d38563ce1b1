"""D-Wave's own machines: which one a user means, and how to ask it."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from tangled.core.errors import TangledError
from tangled.core.progress import announce
from tangled.core.records import Record
from tangled.physics.hardware.chips import (
    Chip,
    Forgotten,
    Refused,
    explained_errors,
    patiently,
    typical_seconds,
)
from tangled.physics.hardware.ledger import Entry, Ledger
from tangled.physics.hardware.requests import Reads

_SECONDS_ON_THE_WAY = 10  # a request this young may still arrive, though its sender has stopped


class Leap(Chip):
    """A D-Wave machine, through the user's account."""

    def __init__(self, sampler: Any) -> None:
        super().__init__(sampler, sampler.solver.name)
        if "fast_anneal" not in sampler.parameters:
            raise TangledError(f"{self.name} has no fast anneal: choose an Advantage2 solver")
        if (topology := sampler.properties["topology"]["type"]) != "zephyr":
            announce(
                f"Caution: {self.name} is a {topology.capitalize()} chip, whose anneal is not the "
                "Advantage2's that the simulators follow. Give them its own with schedule=FILE."
            )

    def name_in(self, ledger: Ledger) -> str:
        solver = self.sampler.solver
        if known := ledger.solver_for(solver.name):
            return known
        earlier = [name for name in ledger.solvers() if _may_be(solver, name, ledger)]
        with self.explained():
            gone = [name for name in earlier if not _is_listed(self.sampler.client, name)]
        if gone:
            _note_new_name(gone[0], solver.name, ledger)
        return gone[0] if gone else solver.name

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
            for _ in patiently(timeout, 1):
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
        with explained_errors(self.name, self.sampler.client.config.token):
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


def connect(choice: str, ledger: Ledger) -> Leap:
    """`choice` is as Ocean takes it: a name, perhaps with a graph_id, a JSON filter, or empty."""
    from dwave.cloud import Client
    from dwave.system import DWaveSampler

    token = ocean_configuration().get("token")
    if not token:
        raise TangledError(
            "there is no D-Wave token: run `dwave config create`, or set DWAVE_API_TOKEN; "
            "without an account, use standin, learned or tensor"
        )
    kept = ledger.solver_for(choice)
    with explained_errors(_wanted(choice, kept), token):
        named, filters = _name_and_filters(choice)
        if name := kept or named:
            with Client.from_config(client="qpu") as client:
                filters["name"] = _present_name(client, name, ledger)
        elif not any(key.startswith("topology") for key in filters):
            filters["topology__type"] = "zephyr"
        # A filter of ours replaces Ocean's default order, and it would take the least loaded.
        return Leap(DWaveSampler(solver={"order_by": "-num_active_qubits"} | filters))


def _wanted(choice: str, kept: str | None) -> str:
    return f"the solver {choice or kept}" if choice or kept else "an Advantage2 solver"


def _name_and_filters(choice: str) -> tuple[str | None, Record]:
    """A graph_id that Ocean's configuration pins holds also where only its solver is named."""
    name, filters = _parsed(choice)
    configured, pins = _parsed(ocean_configuration().get("solver") or "")
    return name, (pins if name and name == configured else {}) | filters


def _parsed(choice: str) -> tuple[str | None, Record]:
    from dwave.cloud.config.models import validate_config_v1

    filters = dict(validate_config_v1({"solver": choice}).solver or {})
    identity = filters.pop("identity__eq", None) or filters.pop("identity", {})
    names = [identity.get("name"), filters.pop("name__eq", None), filters.pop("name", None)]
    return next(filter(None, names), None), filters | identity.get("version", {})


def _present_name(client: Any, name: str, ledger: Ledger) -> str:
    """What D-Wave now calls the machine that had this name."""
    if _is_listed(client, name):
        return name
    heirs = [solver.name for solver in client.get_solvers() if _may_be(solver, name, ledger)]
    if len(heirs) != 1:
        return name
    _note_new_name(name, heirs[0], ledger)
    return heirs[0]


def _note_new_name(old: str, new: str, ledger: Ledger) -> None:
    if kept := ledger.solver_for(old):
        ledger.keep_solver(new, kept)
    also = f", and the ledger keeps all its answers under {kept}" if kept else ""
    announce(f"D-Wave now calls {old} {new}{also}.")


def _is_listed(client: Any, name: str) -> bool:
    """Online or not."""
    from dwave.cloud.exceptions import SolverNotFoundError

    with suppress(SolverNotFoundError):
        client.get_solvers(name=name)
        return True
    return False


def _may_be(solver: Any, name: str, ledger: Ledger) -> bool:
    """D-Wave has changed and dropped the minor number, as in Advantage2_system1.7."""
    machines = {re.sub(r"\.\d+$", "", each) for each in (solver.name, name)}
    return len(machines) == 1 or solver.graph_id in ledger.graph_ids(name)
