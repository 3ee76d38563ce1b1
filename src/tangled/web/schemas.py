"""What the API takes and gives, for play."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from tangled.web.board_registry import MOST_ANNEAL_NS, MOST_SERVED_EDGES, MOST_VERTICES

Name = Annotated[str, Field(max_length=200)]
Vertex = Annotated[int, Field(ge=0, lt=MOST_VERTICES)]
Move = Annotated[str, Field(pattern=r"^(E[0-9]{1,3}[ZGP]|V[0-9]{1,3})$")]
Seat = Literal["red", "blue"]
Winner = Literal["red", "blue", "draw"]


class _Strict(BaseModel):
    """A request, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class OwnBoard(_Strict):
    """A board that a request brings."""

    edges: list[tuple[Vertex, Vertex]] = Field(max_length=MOST_SERVED_EDGES)
    vertices: int | None = Field(None, le=MOST_VERTICES)
    red: Vertex | None = None
    blue: Vertex | None = None
    epsilon: float | None = Field(None, description="The draw boundary.")
    anneal_ns: float | None = Field(None, le=MOST_ANNEAL_NS)
    name: Name | None = None
    labels: list[Name] | None = Field(None, max_length=MOST_VERTICES)
    notes: list[str] | None = Field(None, description="Ignored, so that a board can be sent back.")


class Game(_Strict):
    """A board and the moves so far."""

    board: Name | OwnBoard = Field(description="A named board, or one's own.")
    rules: Literal["fixed", "claim"] = "fixed"
    moves: list[Move] = Field(
        [], max_length=MOST_SERVED_EDGES + 2, description="Such as E7G or V2."
    )
    run: Name | None = Field(None, description="A run's id: its referee then judges and analyzes.")


class Turn(Game):
    """A game in which an agent is to move."""

    opponent: Name | None = Field(None, description="One of `opponents`; by default, the first.")
    seed: int = Field(0, ge=0, lt=2**63)


class Board(BaseModel):
    """A board with all its settings."""

    name: str
    vertices: int
    edges: list[tuple[int, int]] = Field(description="In the order of a state, and of E0, E1, ...")
    red: int
    blue: int
    epsilon: float
    anneal_ns: float
    labels: list[str] | None = Field(None, description="The vertices' names, if they have any.")
    notes: list[str] = Field(description="What was assumed or renumbered.")


class Reading(BaseModel):
    """What a graph's file says, and the board that it makes or else its fault."""

    vertices: list[str]
    edges: list[tuple[int, int]]
    stated: dict[str, str] = Field(description="The settings that the file itself gives.")
    board: Board | None = None
    places: list[list[float]] | None = None
    fault: str | None = None


class Setup(BaseModel):
    """How to draw a board, and who can play on it."""

    board: Board
    places: list[list[float]] = Field(description="Each vertex's x and y, and on a cage its z.")
    opponents: list[str] = Field(description="The default comes first.")
    by_strength: list[str] = Field(description="The same, the weakest first.")


class Position(BaseModel):
    """The game after some moves."""

    state: str = Field(description="A digit an edge: 0 uncolored, 1 gray, 2 green, 3 purple.")
    red_vertex: int | None
    blue_vertex: int | None
    to_move: Seat | None = Field(description="Null when the game is over.")
    legal: list[str]


class Reply(BaseModel):
    """An agent's move."""

    move: str


class Advice(BaseModel):
    """What each legal move is worth."""

    exact: bool
    source: str
    values: dict[str, float] = Field(description="For the mover: 1 wins, 0 draws, -1 loses.")
    best: list[str]


Result = Winner | Literal["too close to call"]


class Verdict(BaseModel):
    """What one adjudicator says of a finished game."""

    name: str
    description: str = Field(description="What really computed the numbers.")
    score: float
    error: float | None = Field(description="Null where the method states none.")
    winner: Result
    with_red: list[float] | None = Field(description="Each vertex's correlation with red's vertex.")
    with_blue: list[float] | None


class Refining(BaseModel):
    """The work toward a better verdict."""

    stage: str
    share: float = Field(description="How much of this stage is done, from 0 to 1.")


class Ending(BaseModel):
    """Who won, and why."""

    winner: Result
    refining: Refining | None = Field(description="Until it is null, the verdict may change.")
    boundary: float = Field(description="A game is drawn when its |score| is at most this.")
    verdicts: list[Verdict] = Field(
        description="The quantum one, which decides; the classical one."
    )
