"""Conjugated molecules as structural formulas."""

import io
from typing import Any

from matplotlib.figure import Figure
from matplotlib.image import imread
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

from tangled.core.records import Record
from tangled.views.figures import plain
from tangled.views.molecules import MOST_SHOWN, grid


def gallery(designs: list[Record]) -> Figure:
    shown = designs[:MOST_SHOWN]
    figure, panels = grid(len(shown), 4, 2.3)
    for rank, (panel, design) in enumerate(zip(panels, shown, strict=False), 1):
        drawing = rdMolDraw2D.MolDraw2DCairo(500, 440)
        options: Any = drawing.drawOptions()
        options.bondLineWidth, options.fixedBondLength = 3, 70
        rdMolDraw2D.PrepareAndDrawMolecule(drawing, Chem.MolFromSmiles(design["smiles"]))
        drawing.FinishDrawing()
        panel.imshow(imread(io.BytesIO(drawing.GetDrawingText())))
        levels = f"S1 {design['s1']:.2f} eV, T1 {design['t1']:.2f} eV"
        panel.set_title(plain(f"{rank}. value {design['value']:.3f}\n{levels}"), fontsize=9)
    return figure
