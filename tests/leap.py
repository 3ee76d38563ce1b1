"""A mock of D-Wave's service on this machine, so that Ocean's real client can be tested."""

import base64
import json
import threading
import uuid
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

import dimod
import numpy as np
from dwave.cloud.exceptions import SolverFailureError
from dwave.cloud.testing.mocks import qpu_problem_timing_data

from tangled.physics.hardware.stand_in import StandInSampler

TOKEN, NAME = "DEV-a-secret-that-must-not-leak", "Mock_Zephyr"
# As long for any number of qubits, like the stand-in's.
_TIMING = {"readout_time_model": "pwl_linear", "readout_time_model_parameters": [0, 1, 101, 101]}
_TIMING |= {"typical_programming_time": 33600, "qpu_delay_time_per_sample": 60.6}


class Leap(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.sampler, self.problems, self.lock = StandInSampler(2), {}, threading.Lock()
        self.identity = {"name": NAME, "version": {"graph_id": "01"}}
        self.status = "ONLINE"
        self.others = {}  # idle solvers that take no problems: changes to the properties, by name
        self.refusal = None  # the message with which every problem fails
        self.holding = False  # problems stay in the queue
        self.mute = False  # a problem is accepted, but the reply is lost
        self.url = f"http://127.0.0.1:{self.server_port}/sapi/"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        """A client that is killed leaves broken pipes."""

    def solver(self):
        properties = self.sampler.properties | {
            "parameters": dict.fromkeys(self.sampler.parameters, ""),
            "problem_timing_data": qpu_problem_timing_data() | _TIMING,
        }
        about = {"identity": self.identity, "description": "a mock", "avg_load": 0.5}
        return about | {"status": self.status, "properties": properties}

    def solvers(self):
        main = self.solver()
        found = {self.identity["name"]: main}
        for name, changes in self.others.items():
            own = {"identity": {"name": name, "version": {"graph_id": name}}, "avg_load": 0}
            found[name] = main | own | {"properties": main["properties"] | changes}
        return found

    def accept(self, request):
        fields, values = (_decoded(request["data"][key]) for key in ("lin", "quad"))
        active = {q: h for q, h in zip(self.sampler.nodelist, fields, strict=True) if h == h}
        couplers = [(u, v) for u, v in self.sampler.edgelist if u in active and v in active]
        bonds = {pair: j for pair, j in zip(couplers, values, strict=True) if j}
        problem = {"id": str(uuid.uuid4()), "type": "ising", "solver": self.identity}
        problem |= {"label": request["label"], "submitted_on": "2025-01-01T00:00:00Z"}
        try:
            if self.refusal:
                raise SolverFailureError(self.refusal)
            found = self.sampler.sample(dimod.BQM(active, bonds, 0, "SPIN"), **request["params"])
            problem |= {"status": "COMPLETED", "answer": self._answer(found, list(active))}
        except SolverFailureError as error:
            problem |= {"status": "FAILED", "error_message": str(error)}
        self.problems[problem["id"]] = problem | {"params": request["params"]}
        return self.shown(problem)

    def _answer(self, found, qubits):
        spins = found.record.sample[:, [found.variables.index(qubit) for qubit in qubits]]
        arrays = {
            "active_variables": np.array(qubits, "<i4"),
            "energies": found.record.energy.astype("<f8"),
            "num_occurrences": found.record.num_occurrences.astype("<i4"),
            "solutions": np.packbits(spins > 0, axis=1),
        }
        encoded = {key: base64.b64encode(a.tobytes()).decode() for key, a in arrays.items()}
        size = self.sampler.properties["num_qubits"]
        return encoded | {"format": "qp", "num_variables": size, "timing": found.info["timing"]}

    def shown(self, problem, answer=True):
        hidden = {"params"} | (set() if answer and not self.holding else {"answer"})
        shown = {key: value for key, value in problem.items() if key not in hidden}
        return shown | ({"status": "PENDING"} if self.holding else {})


def _decoded(text):
    return np.frombuffer(base64.b64decode(text), "<f8").tolist()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, data, status=200):
        body = json.dumps(data).encode()
        self.send_response(status)
        self.send_header("Content-Type", self.headers["Accept"].split(",")[0])
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        leap, address = self.server, urlparse(self.path)
        _, kind, *rest = address.path.strip("/").split("/")
        if self.headers["X-Auth-Token"] != TOKEN:
            return self.reply(f"bad token {self.headers['X-Auth-Token']}", 401)
        if kind == "solvers":
            solvers = leap.solvers()
            if rest[1:] and rest[1] not in solvers:
                return self.reply({"error_code": 404, "error_msg": "no such solver"}, 404)
            return self.reply(solvers[rest[1]] if rest[1:] else [*solvers.values()])
        with leap.lock:
            problems = dict(leap.problems)
        if rest:
            return self.reply(leap.shown(problems[rest[0]]))
        query = {key: value[0].split(",") for key, value in parse_qs(address.query).items()}
        key = "id" if "id" in query else "label"
        threading.Event().wait(0.05 * leap.holding)
        self.reply([leap.shown(p, answer=False) for p in problems.values() if p[key] in query[key]])

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        body = zlib.decompress(body) if self.headers["Content-Encoding"] else body
        with self.server.lock:
            shown = [self.server.accept(request) for request in json.loads(body)]
        self.reply(
            *(({"error_code": 502, "error_msg": "gone"}, 502) if self.server.mute else (shown,))
        )
