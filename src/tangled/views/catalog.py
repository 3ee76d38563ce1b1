"""Every figure that each kind of result has, from its plain data."""

from collections.abc import Callable

from matplotlib.figure import Figure

from tangled.core.extras import require_extra
from tangled.core.records import Record
from tangled.views import designs, experiments, figures, molecules, paper_figures
from tangled.views.calibration import calibration_figure
from tangled.views.rivals import rival_figures
from tangled.views.spectra import spectrum_figure
from tangled.views.sweeps import sweep_figures

Figures = dict[str, Figure]


def _training(data: Record) -> Figures:
    histories = {data["adjudicator"]["name"]: [data["history"]]}
    return {"curves": figures.learning_curves(histories, None)} if data["history"] else {}


def _relaxed_later(data: Record) -> bool:
    return bool(data.get("molecules")) and not data["after_relaxation"]


def _design(data: Record) -> Figures:
    drawn, best = {}, data["designs"][0]
    if "board" in data:
        drawn["best"] = designs.spins_figure(data)
    if "formula" in data:
        drawn = {
            "best": molecules.gallery(data["designs"]),
            "building": molecules.building_steps(best),
        }
        drawn |= {"picks": molecules.picks(data)} if data["regret"] else {}
        drawn |= {"relaxed": molecules.gallery(data["molecules"])} if _relaxed_later(data) else {}
    if "t1" in best:
        require_extra("chem", "rdkit")
        from tangled.views import chromophores

        drawn["best"] = chromophores.gallery(data["designs"])
    drawn["progress"] = designs.progress_figure(data)
    return drawn | ({"regret": designs.regret_figure(data)} if data["regret"] else {})


def _reproduction(data: Record) -> Figures:
    drawn = {f"figure{n}": each[2] for n, each in paper_figures.draw_all(data["examples"]).items()}
    return drawn | {"gaps": figures.paper_gap_chart(data["tournaments"][:3], data["referee"])}


FIGURES: dict[str, Callable[[Record], Figures]] = {
    "calibration": lambda data: {"calibration": calibration_figure(data)},
    "comparison": experiments.comparison_figures,
    "design": _design,
    "experiment": experiments.experiment_figures,
    "game experiment": experiments.game_figures,
    "reproduction": _reproduction,
    "rivals": rival_figures,
    "runs": lambda data: {"runs": figures.runs_chart(data["rows"], data["measure"])},
    "spectrum": lambda data: {"spectrum": spectrum_figure(data)},
    "sweep": sweep_figures,
    "tournament": experiments.tournament_figures,
    "training": _training,
}
