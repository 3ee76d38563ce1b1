"""What an entry said in one setting, against the truth. Positions of one state count as one."""

from typing import NamedTuple

import numpy as np

from tangled.core.elo import HeadToHead
from tangled.core.intervals import mean_interval, share_interval
from tangled.core.records import Record
from tangled.game.adjudicators.contract import decide
from tangled.game.reference import Positions
from tangled.physics.ising import correlation_error
from tangled.studies.rivals.settings import Setting
from tangled.trials import endgames, flips

LEAST_LOSS = 0.01  # a rival loses where its interval lies above this share of the points
EDGES, FLIPS = "edges", "flips"


class Measure(NamedTuple):
    """One value for each of the first M questions of a kind."""

    values: np.ndarray  # [M]
    sources: np.ndarray  # [M]: the state that each comes from

    def interval(self) -> tuple[float, float] | None:
        """Student's, over the states. Each weighs as much as it has questions."""
        counts = np.bincount(self.sources)
        if np.count_nonzero(counts) < 2:
            return None
        mean = self.values.mean()
        pulls = (
            np.bincount(self.sources, self.values - mean)[counts > 0] / counts[counts > 0].mean()
        )
        return mean_interval((mean + pulls).tolist())

    def share_interval(self) -> tuple[float, float]:
        """For values from 0 to 1. Wilson's widens it, since equal values still leave a doubt."""
        total = float(self.values.sum().clip(0, len(self.values)))
        low, high = share_interval(total, len(self.values))
        ends = self.interval() or (0.0, 1.0)
        return max(min(low, ends[0]), 0.0), min(max(high, ends[1]), 1.0)

    def against(self, other: "Measure") -> "Measure":
        """The difference, on the questions that both have."""
        both = slice(min(len(self.values), len(other.values)))
        return Measure(self.values[both] - other.values[both], self.sources[both])

    def record(self, key: str, ends: tuple[float, float] | None) -> Record:
        low, high = ends or (None, None)
        mean = float(self.values.mean()) if len(self.values) else None
        return {key: mean, f"{key}_low": low, f"{key}_high": high}


class Scored(NamedTuple):
    """A row's numbers, and the measures behind them by their keys there."""

    record: Record
    measures: dict[str, Measure]

    def against(self, other: "Scored") -> Record:
        """Paired differences, with their intervals."""
        pairs = {key: own.against(other.measures[key]) for key, own in self.measures.items()}
        return {
            k: x for key, own in pairs.items() for k, x in own.record(key, own.interval()).items()
        }


def matrices_of(setting: Setting, pairs: np.ndarray) -> np.ndarray:
    """[N, V, V], from correlations [N, pairs]."""
    matrices = np.tile(np.eye(setting.board.vertices), (len(pairs), 1, 1))
    first, second = setting.board.graph.pairs()
    matrices[:, first, second] = matrices[:, second, first] = pairs
    return matrices


def scored(setting: Setting, arrays: dict[str, np.ndarray]) -> Scored:
    """From the arrays of `Said`."""
    truth, board, errors = setting.truth, setting.board, np.zeros(0)
    if "correlations" in arrays:
        matrices = matrices_of(setting, arrays["correlations"])
        true = truth.correlations[: len(matrices)]
        coupled = (true != np.eye(board.vertices)).any(axis=(1, 2))  # a tiny board may end all gray
        errors = correlation_error(matrices[coupled], true[coupled])
        critical, flipped = (
            x.some(x.sources < len(true)) for x in (setting.critical, setting.flips)
        )
        said, believed = critical.scores_by(matrices), flipped.scores_by(matrices)
    else:
        said, believed = arrays["critical"].astype(float), arrays["flips"].astype(float)
        critical = setting.critical.some(np.s_[: len(said)])
        flipped = setting.flips.some(np.s_[: len(believed)])
    error = Measure(errors, np.arange(len(errors)))
    wrong = Measure(1.0 * (decide(said, board) != decide(critical.scores, board)), critical.sources)
    ends = error.interval()
    record = error.record("correlation_error", ends and (max(ends[0], 0.0), ends[1]))
    record |= {"score_error": float(np.mean((said - critical.scores) ** 2) ** 0.5)}
    record |= {"states": len(said), "misjudged": int(wrong.values.sum())}
    record |= wrong.record("share", wrong.share_interval())
    by_flips, endings = _flips_match(setting, flipped, believed), arrays["endings"].astype(float)
    match, loss = by_flips
    if has_edges := bool(len(truth.ending_scores)):
        true = truth.ending_scores[: len(endings)].astype(float)
        match, loss = _match(setting, true, endings, np.arange(len(endings)))
    record |= {"endgame": EDGES if has_edges else FLIPS} | loss_record(match, len(loss.values))
    record |= {FLIPS: by_flips[0] and by_flips[0].to_json()}
    return Scored(record, {"correlation_error": error, "share": wrong, "loss": loss})


def _flips_match(
    setting: Setting, endings: Positions, believed: np.ndarray
) -> tuple[HeadToHead | None, Measure]:
    true, rival = (each.reshape(-1, flips.ENDINGS) for each in (endings.scores, believed))
    return _match(setting, true, rival, endings.sources[:: flips.ENDINGS])


def _match(
    setting: Setting, true: np.ndarray, rival: np.ndarray, sources: np.ndarray
) -> tuple[HeadToHead | None, Measure]:
    """From the scores [M, endings] of M endgames: the twins' match, and each endgame's lead."""
    if not len(true):
        return None, Measure(np.zeros(0), sources)
    wins, losses = endgames.wins_and_losses(setting.board, true, rival)
    leads, decided = ((wins - losses) / 4).clip(0), (float(wins.sum()), float(losses.sum()))
    low, high = Measure(2 * leads, sources).share_interval()
    counts = *decided, max(2 * len(true) - sum(decided), 0)
    match = HeadToHead.of(counts, float(leads.mean()), (low / 2, high / 2), "openings")
    return match, Measure(leads, sources)


def loss_record(match: HeadToHead | None, openings: int) -> Record:
    """A row's entries for its twins' match, if they had one."""
    keys = {"loss": "lead", "loss_low": "lead_low", "loss_high": "lead_high"}
    keys |= {"elo": "elo", "elo_low": "low", "elo_high": "high"}
    found = {"openings": openings} | {ours: match and match[key] for ours, key in keys.items()}
    loses = match and (match.lead_low or 0) > LEAST_LOSS
    return found | {"loses": loses, "head_to_head": match and match.to_json()}
