"""A laboratory for reinforcement learning whose reward is a quantum simulation.

The names listed here are the public API; all others are private. Each loads on first use, so that
importing the package is instant.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "TangledError": "core.errors",
    "Board": "game.board",
    "boards": "game.board",
    "load_board": "game.board_files",
    "draw": "game.positions",
    "Cluster": "core.cluster",
    "Game": "game.rules",
    "make_adjudicator": "game.adjudicator_specs",
    "make_agent": "studies.entrants",
    "adjudicate": "studies.judging",
    "table": "studies.judging",
    "compare": "studies.judging",
    "tournament": "studies.tournaments",
    "elo": "studies.tournaments",
    "games_needed": "arena.ratings",
    "train": "studies.training",
    "experiment": "studies.experiments",
    "solve": "studies.solving",
    "audit": "studies.audits",
    "bounds": "studies.prices",
    "sweep": "studies.sweeps",
    "spectrum": "studies.spectra",
    "reproduce": "studies.reproduction",
    "design_spins": "studies.spin_designs",
    "design_molecule": "studies.molecule_designs",
    "design_task": "studies.designs",
    "Task": "design.task",
    "check_task": "design.conformance",
    "cache_info": "core.cache",
    "dry_run": "studies.costs",
    "qpu_budget": "physics.hardware.budget",
    "ledger_info": "physics.hardware.ledger",
}
__all__ = [
    "Board",
    "Cluster",
    "Game",
    "TangledError",
    "Task",
    "adjudicate",
    "audit",
    "boards",
    "bounds",
    "cache_info",
    "check_task",
    "compare",
    "design_molecule",
    "design_spins",
    "design_task",
    "draw",
    "dry_run",
    "elo",
    "experiment",
    "games_needed",
    "ledger_info",
    "load_board",
    "make_adjudicator",
    "make_agent",
    "qpu_budget",
    "reproduce",
    "solve",
    "spectrum",
    "sweep",
    "table",
    "tournament",
    "train",
]

if TYPE_CHECKING:
    from tangled.arena.ratings import games_needed
    from tangled.core.cache import cache_info
    from tangled.core.cluster import Cluster
    from tangled.core.errors import TangledError
    from tangled.design.conformance import check_task
    from tangled.design.task import Task
    from tangled.game.adjudicator_specs import make_adjudicator
    from tangled.game.board import Board, boards
    from tangled.game.board_files import load_board
    from tangled.game.positions import draw
    from tangled.game.rules import Game
    from tangled.physics.hardware.budget import qpu_budget
    from tangled.physics.hardware.ledger import ledger_info
    from tangled.studies.audits import audit
    from tangled.studies.costs import dry_run
    from tangled.studies.designs import design_task
    from tangled.studies.entrants import make_agent
    from tangled.studies.experiments import experiment
    from tangled.studies.judging import adjudicate, compare, table
    from tangled.studies.molecule_designs import design_molecule
    from tangled.studies.prices import bounds
    from tangled.studies.reproduction import reproduce
    from tangled.studies.solving import solve
    from tangled.studies.spectra import spectrum
    from tangled.studies.spin_designs import design_spins
    from tangled.studies.sweeps import sweep
    from tangled.studies.tournaments import elo, tournament
    from tangled.studies.training import train
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'tangled' has no attribute {name!r}")
        return getattr(importlib.import_module(f"tangled.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
