"""What an experiment found, in one plain paragraph."""

from collections.abc import Sequence

from tangled.arena.gaps import Gap
from tangled.core.elo import HeadToHead, in_words
from tangled.trials.controls import Control

_VERDICTS = {
    (True, True): "So the gap is partly learned and partly searched.",
    (True, False): "So the gap is learned, and these games do not show that search adds to it.",
    (False, True): "So the gap comes from search, and these games do not show that any is learned.",
    (False, False): "These games do not show a clear gain from either alone.",
}


def finding(
    game: str,
    names: Sequence[str],
    misjudged: float,
    gaps: Sequence[Gap],
    controls: Sequence[Control],
) -> str:
    """`names` are the truth's and the approximation's, which misjudges that share of the games."""
    truth, approx = names
    words = [f"On {game}, {approx} misjudges {misjudged:.1%} of the games."]
    if not gaps:
        return f"{words[0]} No two agents differ only in their reward, so there is no gap."
    *crossed, main = controls
    own = main.head_to_head
    words.append(
        f"Thinking with {truth} in place of {approx}, {main.kind} gains {in_words(own)} Elo in the "
        f"twins' own match, with {own.wins:,} wins, {own.losses:,} losses and {own.draws:,} draws."
    )
    if own.covers and not _is_ahead(own):
        behind = (own.lead_high or 0) < 0
        words.append(f"So {approx} serves it better." if behind else "That is within luck.")
    if gaps[1:]:
        ahead = sum(_is_ahead(gap.head_to_head) for gap in gaps)
        words.append(f"The twin with {truth} is clearly ahead in {ahead} of the {len(gaps)} pairs.")
    if crossed:
        learned, searched = (control.head_to_head for control in crossed)
        words.append(
            f"Training on {truth} alone gains {in_words(learned)} Elo, and searching with it alone "
            f"gains {in_words(searched)}."
        )
        words += [_VERDICTS[_is_ahead(learned), _is_ahead(searched)]] * bool(own.covers)
    elif main.differs != "both":
        words.append(f"These twins differ only in their {main.differs}.")
    if not own.covers:
        words.append("With one training seed, there is no telling how much of this is luck.")
    return " ".join(words)


def _is_ahead(match: HeadToHead) -> bool:
    return (match.lead_low or 0) > 0
