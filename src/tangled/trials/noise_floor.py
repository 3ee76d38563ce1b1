"""What a sampled truth's own noise does: its verdicts beside those of other draws of it."""

import numpy as np

from tangled.core.elo import elo_of_lead
from tangled.core.records import Record
from tangled.trials.referees import Referee
from tangled.trials.round_robins import Tournament
from tangled.trials.steps import Demand, Step


def noise_floor_steps(referee: Referee, games: int) -> list[Step]:
    text = f"Judge those games with the agents' own draw of {referee.judge.name} too"
    return [Step(text, [Demand(referee.judge, games, 1)])] if referee.has_noise_floor else []


def under_own_samples(referee: Referee, played: Tournament) -> Tournament | None:
    """The same games, if the draw that the true agents think with had refereed them."""
    if not referee.has_noise_floor:
        return None
    return played.with_games([played.judged_by(referee.judge)])


def noise_floor(played: Tournament, own: Tournament) -> Record:
    """How often two draws of the truth disagree on the games, and the paper's estimate."""
    fair, shared = (np.concatenate([g.rewards for g in each.seatings]) for each in (played, own))
    loss = float(abs(fair - shared).mean() / 2)
    return {
        "games": len(fair),
        "disputed": int((fair != shared).sum()),
        "share": float((fair != shared).mean()),
        "estimated_loss": loss,
        "estimated_gap": elo_of_lead(loss),
    }
