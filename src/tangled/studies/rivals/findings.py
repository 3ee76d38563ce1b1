"""What the rivals' rows say, taken together."""

from collections.abc import Iterable
from statistics import fmean

from scipy.special import stdtrit
from scipy.stats import linregress

from tangled.core.records import Record
from tangled.studies.rivals.scoring import EDGES, loss_record
from tangled.trials.endgames import opening_match

LEAST_SPINS, _LEAST_EPSILON = 14, 0.05  # of a setting that counts as decisive


def grouped(rows: Iterable[Record], *keys: str) -> dict[tuple, list[Record]]:
    groups: dict[tuple, list[Record]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def _by_edges(rows: list[Record], *keys: str) -> dict[tuple, list[Record]]:
    """A user's own entry stands in for a stored one of its name."""
    firsts = [own[0] for own in grouped(rows, "board", "anneal_ns", "rival").values()]
    return grouped((row for row in firsts if row["endgame"] == EDGES), *keys)


def by_size(rows: list[Record]) -> list[Record]:
    """Each rival at each anneal time and size, over all its boards whose last edges are played."""
    found, keys = [], ("rival", "anneal_ns", "spins")
    for values, own in _by_edges(rows, *keys).items():
        played = [row for row in own if row["openings"]]
        played = played if len(played) == len(own) else []
        openings = sum(row["openings"] for row in played)
        wins, losses = (sum(r["head_to_head"][key] for r in played) for key in ("wins", "losses"))
        means = {k: fmean(row[k] for row in own) for k in ("seconds_per_state", "exact_seconds")}
        share = sum(row["misjudged"] for row in own) / sum(row["states"] for row in own)
        found.append(
            dict(zip(keys, values, strict=True))
            | {"boards": len(own), **means, "share": share}
            | loss_record(opening_match(wins, losses, openings) if played else None, openings)
        )
    return found


def trends(rows: list[Record], sizes: list[Record]) -> list[Record]:
    """For each rival and anneal time: where it starts to lose, and how its loss grows."""
    found, pooled = [], grouped(sizes, "rival", "anneal_ns")
    for (rival, time), own in _by_edges(rows, "rival", "anneal_ns").items():
        played = [row for row in own if row["openings"]]
        losing = [row["spins"] for row in pooled[rival, time] if row["loses"]]
        record = {"rival": rival, "anneal_ns": time, "first_loses_at": min(losing, default=None)}
        record["played_up_to"] = max((row["spins"] for row in played), default=None)
        found.append(record | _growth(played))
    return found


def _growth(rows: list[Record]) -> Record:
    """The slope of the loss against the spins. Its interval covers the spread between boards."""
    keys = "growth", "growth_low", "growth_high"
    if len({row["spins"] for row in rows}) < 3:
        return dict.fromkeys(keys)
    line = linregress([row["spins"] for row in rows], [row["loss"] for row in rows])
    reach = float(stdtrit(len(rows) - 2, 0.975) * line.stderr) if line.stderr > 0 else 0.0
    return {key: float(line.slope) + x for key, x in zip(keys, (0, -reach, reach), strict=True)}


def verdicts(rows: list[Record]) -> list[Record]:
    """For each setting: its best rivals, and whether it is decisive.

    A rival that is cheaper than the truth, but too slow to play, leaves it open.
    """
    found = []
    for own in grouped(rows, "board", "anneal_ns").values():
        played, cheaper = [r for r in own if r["openings"]], [r for r in own if r["cheaper"]]
        setting = {
            k: own[0][k]
            for k in ("board", "spins", "epsilon", "anneal_ns", "exact_seconds", "endgame")
        }
        counts = setting["spins"] >= LEAST_SPINS and setting["epsilon"] >= _LEAST_EPSILON
        results = {row["loses"] for row in cheaper}
        answer = "no" if False in results or not results else "open" if None in results else "yes"
        found.append(
            setting
            | _best("best", played)
            | _best("cheap", [row for row in played if row["cheaper"]])
            | _best("record", [row for row in played if row["counts"]])
            | {"counts": counts, "answer": answer * counts, "decisive": counts and answer == "yes"}
        )
    return found


def _best(prefix: str, rows: list[Record]) -> Record:
    best = min(rows, key=lambda row: (row["loss"], row["share"]), default={})
    return {f"{prefix}_{k}": best.get(k) for k in ("rival", "loss", "elo", "elo_low", "elo_high")}
