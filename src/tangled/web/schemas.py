"""What the API takes and gives."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from tangled.web.board_registry import MOST_ANNEAL_NS, MOST_EDGES, MOST_VERTICES

Name = Annotated[str, Field(max_length=200)]
Vertex = Annotated[int, Field(ge=0, lt=MOST_VERTICES)]
Move = Annotated[str, Field(pattern=r"^(E[0-9]{1,3}[ZGP]|V[0-9]{1,3})$")]
Seat = Literal["red", "blue"]
Winner = Literal["red", "blue", "draw"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class OwnBoard(_Strict):
    edges: list[tuple[Vertex, Vertex]] = Field(max_length=MOST_EDGES)
    vertices: int | None = Field(None, le=MOST_VERTICES)
    red: Vertex | None = None
    blue: Vertex | None = None
    epsilon: float | None = Field(None, description="The draw boundary.")
    anneal_ns: float | None = Field(None, le=MOST_ANNEAL_NS)
    name: Name | None = None
    notes: list[str] | None = Field(None, description="Ignored, so that a board can be sent back.")


class Game(_Strict):
    board: Name | OwnBoard = Field(description="A named board, or one's own.")
    rules: Literal["fixed", "claim"] = "fixed"
    moves: list[Move] = Field([], max_length=MOST_EDGES + 2, description="Such as E7G or V2.")


class Turn(Game):
    opponent: Name | None = Field(None, description="One of `opponents`; by default, the first.")
    seed: int = Field(0, ge=0, lt=2**63)


class Board(BaseModel):
    name: str
    vertices: int
    edges: list[tuple[int, int]] = Field(description="In the order of a state, and of E0, E1, ...")
    red: int
    blue: int
    epsilon: float
    anneal_ns: float
    notes: list[str] = Field(description="What was assumed or renumbered.")


class Setup(BaseModel):
    board: Board
    places: list[list[float]] = Field(description="Each vertex's x and y, and on a cage its z.")
    opponents: list[str]


class Position(BaseModel):
    state: str = Field(description="A digit an edge: 0 uncolored, 1 gray, 2 green, 3 purple.")
    red_vertex: int | None
    blue_vertex: int | None
    to_move: Seat | None = Field(description="Null when the game is over.")
    legal: list[str]


class Reply(BaseModel):
    move: str


class Advice(BaseModel):
    exact: bool
    source: str
    values: dict[str, float] = Field(description="For the mover: 1 wins, 0 draws, -1 loses.")
    best: list[str]


class Verdict(BaseModel):
    name: str
    description: str = Field(description="What really computed the numbers.")
    score: float
    error: float
    winner: Winner
    with_red: list[float] = Field(description="Each vertex's correlation with red's vertex.")
    with_blue: list[float]


class Ending(BaseModel):
    winner: Winner
    boundary: float = Field(description="A game is drawn when its |score| is at most this.")
    verdicts: list[Verdict] = Field(
        description="The quantum one, which decides; the classical one."
    )


class Run(BaseModel):
    id: str
    name: str
    report: bool
    games: bool


class Pairing(BaseModel):
    red: str
    blue: str
    games: int


class RecordedGame(BaseModel):
    board: Board
    rules: str
    moves: list[str]
    red: str
    blue: str
    winner: str
    referee: str
