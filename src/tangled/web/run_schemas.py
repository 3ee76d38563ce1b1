"""What the API gives, for stored runs."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from tangled.web.schemas import Board, Result, Seat, Winner


class Measurement(BaseModel):
    """A value, with its 95% interval if it has one. If one end is null, it has no limit."""

    item: str
    value: float | None
    low: float | None
    high: float | None


class MainResult(Measurement):
    """The highest of a run's main results or, for training, the latest."""

    measure: str


class Run(BaseModel):
    """A stored run, and which of its parts can be shown."""

    id: str
    name: str
    report: bool
    games: bool
    parent: str | None = Field(description="The id of the run that this one lies in.")
    state: Literal["running", "stopped", "finished", "unreadable"]
    fault: str | None = Field(None, description="Why it cannot be read.")
    kind: str = ""
    board: str = Field("", description="All of `boards`, with commas between them.")
    boards: list[str] = []
    rewards: list[str] = []
    date: datetime | None = Field(None, description="When its results last changed.")
    command: str | None = None
    result: MainResult | None = None
    cautions: list[str] = Field([], description="What a reader must know before trusting it.")


class CsvTable(BaseModel):
    """The start of a CSV file."""

    file: str
    rows: list[list[str]] = Field(description="The header, and up to 500 more.")
    total: int


class RunPage(Run):
    """A run and what it holds."""

    tables: list[CsvTable]
    files: list[str]
    parts: list[Run]


class ComparedResult(Measurement):
    """One run's value."""

    run: str


class Comparison(BaseModel):
    """Two runs' main results."""

    measure: str
    rows: list[ComparedResult]
    warnings: list[str]
    figures: dict[str, str]


class Pairing(BaseModel):
    """Two agents in their seats."""

    red: str
    blue: str
    games: int


class GameRow(BaseModel):
    """A row of games.csv."""

    red: str
    blue: str
    game: int = Field(description="Its number within the pairing, from 0.")
    winner: str
    approx_winner: str | None = Field(None, description="If the run has an approximation.")


class GameList(BaseModel):
    """Some of a run's games."""

    total: int = Field(description="How many pass the filter.")
    has_approx: bool
    games: list[GameRow]


class RecordedGame(GameRow):
    """One game of a tournament."""

    run: str
    board: Board
    rules: str
    moves: list[str]
    referee: str
    no_new_games: str | None = Field(description="Why that referee cannot judge other games here.")
    cautions: list[str]
    previous: GameRow | None
    next: GameRow | None


class RecordedVerdict(BaseModel):
    """What one of a run's adjudicators says of a game."""

    name: str
    description: str
    winner: Result
    recorded_because: str | None = Field(None, description="Why it was not judged again.")
    score: float | None = None
    error: float | None = None
    with_red: list[float] | None = None
    with_blue: list[float] | None = None


class Astray(BaseModel):
    """The first move that is best under its agent's approximation, and gives up true value."""

    turn: int = Field(description="How many moves came before it.")
    move: str
    seat: Seat
    agent: str
    believed: int = Field(description="For the mover: 1 wins, 0 draws, -1 loses.")
    before: int
    after: int
    better: list[str]


class RecordedEnding(BaseModel):
    """A game under a run's referee, and then under its approximation if it has one."""

    winner: Winner
    boundary: float
    verdicts: list[RecordedVerdict]
    solved: bool = Field(description="Whether the board could be solved under both.")
    astray: Astray | None
