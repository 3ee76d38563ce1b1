"""Older files, brought to today's format as they are read. No other module knows an older one.

A step adds what a version lacks, and takes no result away. The file itself is never rewritten.
"""

import re
from collections.abc import Callable
from typing import Any

from tangled.core.arrays import Arrays
from tangled.core.elo import ONE_SEED, HeadToHead
from tangled.core.intervals import mean_result_interval
from tangled.core.records import Record

_COUNTS = ("wins", "losses", "draws")
_IN_SHARDS = ("experiment", "sweep", "tournament", "comparison", "audit")
_USUAL_WITH_GREEDY = r"(Random )?(AZ\[10+,\S+\] ){2}(Greedy\[[24],\S+\] ){2}Greedy"


def migrated(kind: str, record: Record) -> Record:
    version = record["version"]
    if kind == "network":  # these two came without a new version
        record = {"play_noise_power": 1.0, "play_endgame": False} | record
    while (kind, version) in _STEPS:
        record, version = _STEPS[kind, version](record), version + 1
    return record


def corrected(model: Any, on_large_board: bool = False) -> Record:
    """A mark for the keys of stored values, if they rest on a method whose answers were wrong.

    The exact engine's coarse grids missed their tolerance, and games on a large board started on
    them. `pimc`, `svmc` and `tensor` followed a schedule too coarsely.
    """
    if isinstance(model, dict):
        name, loose = model.get("name"), model.get("tolerance")
        was_coarse = name in ("schrodinger", "noisy") and (on_large_board or (loose or 0) >= 2e-3)
        if was_coarse or name in ("pimc", "svmc", "tensor"):
            return {"correction": 1}
        model = [*model.values()]
    inner = [x for x in model if isinstance(x, dict | list)] if isinstance(model, list) else []
    return next(filter(None, (corrected(each, on_large_board) for each in inner)), {})


def sweep_point(stored: Arrays) -> Record:
    """The first release kept no tallies by seat, and none kept results by seed."""
    return {"tallies": [None] * 3, "by_seed": stored["matches"][None, :, :3]} | stored


def _network(old: Record) -> Record:
    """Those that had targets from values played with noise in the opening."""
    least_legal = 2 / 3 if old["settings"].get("sharpness") else 0.0
    return old | {"play_noise_min_legal": least_legal}


def _run(old: Record) -> Record:
    """Version 1 left some settings unsaid, or to an edition of the defaults."""
    run, kind = {key: value for key, value in old.items() if key != "edition"}, old.get("kind")
    if kind in ("experiment", "game experiment", "sweep", "reproduction"):
        run["seeds"] = old.get("seeds") or 1
    if kind in ("experiment", "sweep", "tournament"):
        run.setdefault("refereeing", None)
    if kind in ("experiment", "game experiment"):
        run |= {"control_games": 0, "other_games": None}
    if kind == "game experiment":
        twins = [f"{word}[{old['rollouts']},{{}}]" for word in ("MCTS", "AZ")]
        run["agents"] = ["Random", *(t.format(role) for role in ("truth", "approx") for t in twins)]
        run["training"] = old["training"] | {"iterations": old["iterations"], "minutes": None}
    usual = kind == "experiment" and re.fullmatch(_USUAL_WITH_GREEDY, " ".join(old["agents"]))
    if usual and old.get("edition") == 2:
        run["other_games"] = min(old["games"], max(old["games"] // 10, 40, 2 * run["seeds"]))
    if kind == "rivals":
        run["openings"] = None if (games := old["efforts"][0]["openings"]) == 64 else games
    if kind == "design":
        run["strategy"] = old.get("strategy") or "build"
    large = isinstance(board := old.get("board"), dict) and len(board.get("edges", ())) > 16
    if kind in ("rivals", "calibration") or (kind in _IN_SHARDS and corrected(old, large)):
        run["outdated"] = True
    return run


def _results(old: Record) -> Record:
    """Version 1 gave each study's gap in a statistic of its own, and did not say which."""
    data: Record = {"warnings": []} | old
    if "gaps" in old:
        data |= _with_gaps(data)
        data["controls"] = []
    if "tournaments" in old:
        data["tournaments"] = [each | _with_gaps(each) for each in old["tournaments"]]
        data["warnings"] = [ONE_SEED]
    if "axes" in old:
        data["points"] = [point | _point_gap(point) for point in old["points"]]
        if not all(point["head_to_head"]["covers"] for point in data["points"]):
            data["warnings"] = [*data["warnings"], ONE_SEED]
    if "verdicts" in old:
        data |= {key: [*map(_rival_row, old[key])] for key in ("rows", "sizes", "confirmation")}
        plain = {"endgame": "edges", "record_rival": None}
        data |= {"truths": [], "verdicts": [each | plain for each in old["verdicts"]]}
    return data


def _with_gaps(data: Record) -> Record:
    gaps, warnings = [_gap(gap, data) for gap in data["gaps"]], data["warnings"]
    if any(gap["tournament"]["low"] is None for gap in gaps):
        warnings = [*warnings, ONE_SEED]
    elif not all(gap["head_to_head"]["covers"] for gap in gaps):
        warnings = [*warnings, "some head-to-head intervals were not stored: run its command again"]
    return {"gaps": gaps, "warnings": warnings}


def _gap(old: Record, data: Record) -> Record:
    """The results lack each seed's and each draw's games, which some intervals need."""
    wins, losses, draws = (old[key] for key in _COUNTS)
    games, trained = wins + losses + draws, old.get("trained", old["kind"].startswith("AZ"))
    sides = {(old["player"], old["opponent"]): 1, (old["opponent"], old["player"]): -1}
    seats = [
        (
            *(row["red_wins"], row["blue_wins"])[::side],
            row["red_wins"] + row["blue_wins"] + row["draws"],
        )
        for row in data.get("seats", [])
        if (side := sides.get((row["red"], row["blue"])))
    ]
    low, high = mean_result_interval(*seats or [(wins, losses, games)])
    match = next(m for m in data["matches"] if (m["player"], m["opponent"]) in sides)
    known = not trained and data["referee"].get("draws", 1) == 1 and not match.get("repeats")
    ends = (low / 2, high / 2) if known else None
    direct = HeadToHead.of((wins, losses, draws), (wins - losses) / games / 2, ends, "games")
    trusted = not trained or len(data.get("seeds", [])) > 1
    rated = {"elo": old["elo"]} | {end: old[end] if trusted else None for end in ("low", "high")}
    return old | {"trained": trained, "head_to_head": direct.to_json(), "tournament": rated}


def _point_gap(old: Record) -> Record:
    trained, counts = old["agent"].startswith("AZ"), (old["wins"], old["losses"], old["draws"])
    ends = None if trained else (old["loss_low"], old["loss_high"])
    direct = HeadToHead.of(counts, old["loss"], ends, "games")
    return {"trained": trained, "head_to_head": direct.to_json(), "tournament": None}


def _rival_row(old: Record) -> Record:
    old = old | {"endgame": "edges", "stored": False, "counts": False}
    old |= dict.fromkeys(["correlation_error", "flips"])
    if not old["openings"]:
        return old | {"head_to_head": None}
    ends = old["loss_low"], old["loss_high"]
    direct = HeadToHead.of((None, None, None), old["loss"], ends, "openings")
    return old | {"head_to_head": direct.to_json()}


_STEPS: dict[tuple[str, int], Callable[[Record], Record]] = {
    ("network", 1): _network,
    ("run", 1): _run,
    ("results", 1): _results,
}
