"""A run's game, judged again as the run judged it."""

from contextlib import suppress
from typing import Any

import numpy as np

from tangled.core.errors import TangledError
from tangled.core.records import Record
from tangled.game.adjudicators.contract import Adjudicator
from tangled.game.adjudicators.specs import restore_adjudicator
from tangled.game.notation import SEATS
from tangled.game.positions import read_position
from tangled.play.service import MOST_SECONDS_FOR_STATE, PlayService, for_one_game
from tangled.search.solver import Solution
from tangled.store.runs import differences
from tangled.studies.stored_runs import StoredRun

_NOT_FREE = "judging again would need a chip, or a user's code or file"
_SLOW, _NOISY = "judging again would take too long", "it has fresh noise at each call"


def judge_again(service: PlayService, run: StoredRun, game: Record) -> Record:
    """The `verdicts` of the run's referee and of its approximation, and the move `astray`."""
    data, state = run.data, read_position(service.game, game["moves"])
    referee = _restored(service, run, data["referee"])
    if referee and "referee_draw" in game:
        referee = referee.redrawn(data["referee"]["seeds"][game["referee_draw"]])
    verdicts = [_verdict(service, referee, state, data["referee"], game["winner"])]
    solutions: list[Solution] = []
    if "other" in data:
        approx = _restored(service, run, data["other"])
        verdicts += [_verdict(service, approx, state, data["other"], game.get("approx_winner"))]
        solutions = service.solutions([referee, approx]) if referee and approx else []
    astray = _astray(service, data, game, *solutions) if solutions else None
    known = [verdict for verdict in verdicts if verdict["winner"]]
    return service.ending(known) | {"solved": bool(solutions), "astray": astray}


def why_no_new_games(service: PlayService, run: StoredRun) -> str | None:
    """Why the run's referee cannot judge here, if it cannot."""
    return _obstacle(_restored(service, run, run.data["referee"]))


def judge_new_game(service: PlayService, run: StoredRun, state: np.ndarray) -> Record:
    if cause := why_no_new_games(service, run):
        raise TangledError(f"this run's referee cannot judge a new game, since {cause}")
    judges = [run.data[role] for role in ("referee", "other") if role in run.data]
    found = [_verdict(service, _restored(service, run, x), state, x, None) for x in judges]
    return service.ending([x for x in found if x["winner"]]) | {"refining": None}


def advise_as_run(service: PlayService, run: StoredRun, state: np.ndarray) -> Record:
    """Under the run's referee where the game can be solved so, or else with a warning."""
    referee = _restored(service, run, about := run.data["referee"])
    if referee and (solutions := service.solutions([referee])):
        return service.advise(state, (referee.name, solutions[0]))
    advice = service.advise(state)
    return advice | {"source": f"{advice['source']}, and not by the run's referee, {about['name']}"}


def _obstacle(judge: Adjudicator | None) -> str | None:
    if judge is None or not judge.deterministic:
        return _NOISY if judge else _NOT_FREE
    return _SLOW if judge.capabilities.seconds_per_state > MOST_SECONDS_FOR_STATE else None


def _restored(service: PlayService, run: StoredRun, about: Record) -> Adjudicator | None:
    """run.json has the identities of most, with their schedules. Results have only parameters."""
    stated = about["parameters"]
    identities = [run.settings.get(role) for role in ("referee", "truth", "approx")]
    for identity in [*filter(None, identities), _with_usual_schedule(stated)]:
        with suppress(TangledError):
            judge = restore_adjudicator(service.board, identity)
            if judge and not differences(judge.parameters, stated):
                return judge
    return None


def _with_usual_schedule(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    return {key: _with_usual_schedule(each) for key, each in entry.items() if key != "schedule"}


def _verdict(
    service: PlayService,
    judge: Adjudicator | None,
    state: np.ndarray,
    about: Record,
    recorded: str | None,
) -> Record:
    label = {"name": about["name"], "description": about["description"]}
    if not (cause := _obstacle(judge)) and judge:
        found = service.verdict(for_one_game(judge), state)
        if recorded in (None, found["winner"]):
            return found | label
        cause = f"judging again gives another result, {found['winner']}"
    return label | {"winner": recorded, "recorded_because": cause}


def _astray(
    service: PlayService, data: Record, game: Record, true: Solution, approx: Solution
) -> Record | None:
    """The first move that is best under its agent's approximation, and gives up true value."""
    moves, names = game["moves"].upper().split(), service.game.move_names()
    for turn, move in enumerate(moves):
        seat, sign = SEATS[turn % 2], 1 - 2 * (turn % 2)
        reward = data.get("rewards", {}).get(game[seat], {})
        states, action = read_position(service.game, moves[:turn])[None], names.index(move)
        best = true.best_moves(states)[0]
        believes = reward.get("parameters") == data["other"]["parameters"]
        if believes and approx.best_moves(states)[0, action] and not best[action]:
            return {"turn": turn, "move": move, "seat": seat, "agent": game[seat]} | {
                "believed": sign * int(approx.values(states)[0]),
                "before": sign * int(true.values(states)[0]),
                "after": sign * int(true.move_values(states)[0, action]),
                "better": np.compress(best, names).tolist(),
            }
    return None
