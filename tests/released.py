"""The commands that made the first release's sample runs, and the keys and routes that it gave."""

from fastapi.testclient import TestClient

# The sample runs have these in place of each preset's own, to keep the repository small.
TINY = {"width": 8, "blocks": 1, "games": 16, "probe_games": 4}
RUNS = {
    "tournament": "tournament diamond Random MCTS[4,SA] Perfect[GS] --games 6",
    "training": "train diamond --with gs --iterations 3",
    "experiment": "experiment diamond --agents Random AZ[2,SE] AZ[2,SA] --games 8 --iterations 2 "
    "--seeds 2",
    "large-experiment": "experiment c20 --truth gs --approx sa:reads=64 --games 2 --iterations 2 "
    "--sample 5",
    "sweep": "sweep diamond --vary sweeps=1,4 --agent AZ[2] --games 6 --iterations 1",
    "spins": "design spins diamond --with gs --classical sa --calls 30 --baselines",
    "molecule": "design molecule H2O --calls 30 --no-relax --keep 1",
    "task": "design task sample_task:Pair --calls 30",
    "reproduction": "reproduce --games 2 --iterations 1",
}


def routes(web_app):
    """Each route with its parameters, and each field that a route takes or gives."""
    api = TestClient(web_app, base_url="http://127.0.0.1").get("/openapi.json").json()
    found = [
        f"{method} {path} {name}"
        for path, methods in api["paths"].items()
        for method, route in methods.items()
        for name in ["", *(each["name"] for each in route.get("parameters", []))]
    ]
    schemas = api["components"]["schemas"].items()
    return found + [f"{name}.{key}" for name, schema in schemas for key in schema["properties"]]


def keys_of(data, prefix=""):
    """The dotted name of every key in JSON data."""
    if isinstance(data, list):
        return set().union(*(keys_of(each, prefix) for each in data))
    if not isinstance(data, dict):
        return set()
    return {prefix + key for key in data}.union(
        *(keys_of(value, f"{prefix}{key}.") for key, value in data.items())
    )
