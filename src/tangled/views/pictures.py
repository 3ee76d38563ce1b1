"""Boards and positions that draw themselves in a notebook."""

from collections.abc import Sequence
from html import escape

from tangled.core.records import Record
from tangled.views.layouts import MOST_LABELLED, label_spots, layout, vertex_names
from tangled.views.palette import BLUE, EDGE_COLORS, NEUTRAL, RED

_SCALE = 120


def board_svg(board: Record, colors: Sequence[int], owners: Sequence[int]) -> str:
    """`colors` has one for each edge, and `owners` red's and blue's vertex, or -1."""
    unit, small = layout(board), board["vertices"] <= MOST_LABELLED
    places, radius, parts = _SCALE * unit.conj(), 11 if small else 4, []

    def label(at: complex, text: object, fill: str) -> str:
        return f'<text x="{at.real:.1f}" y="{at.imag:.1f}" dy=".35em" fill="{fill}">{text}</text>'

    def disc(at: complex, size: float, fill: str) -> str:
        return f'<circle cx="{at.real:.1f}" cy="{at.imag:.1f}" r="{size}" fill="{fill}"/>'

    for (u, v), color in zip(places[board["edges"]], colors, strict=True):
        line = f'stroke-width="{radius / 2}"' if color else 'stroke-dasharray="4 3"'
        path = f"M{u.real:.1f} {u.imag:.1f}L{v.real:.1f} {v.imag:.1f}"
        parts.append(f'<path d="{path}" stroke="{EDGE_COLORS[color]}" {line}/>')
    for edge, at in enumerate(_SCALE * label_spots(unit, board["edges"]).conj() if small else []):
        name = "ZGP"[colors[edge] - 1] if colors[edge] else edge
        parts += [disc(at, 8, "white"), label(at, name, "black")]
    names = vertex_names(board)
    for vertex, at in enumerate(places):
        fill, mark = dict(zip(owners, [(RED, "R"), (BLUE, "B")], strict=True)).get(vertex, ("", ""))
        parts.append(disc(at, 11 if mark else radius, fill or NEUTRAL))
        name = names[vertex]
        parts.append(
            label(at, mark or escape(name) * (len(name) < 3), "white") * bool(small or mark)
        )
        if small and "labels" in board and (mark or len(name) > 2):
            parts.append(label(at + (-18j if at.imag < 0 else 18j), escape(name), "black"))
    margin = 44 if "labels" in board else 18
    width, height = (2 * round(abs(part).max() + margin) for part in (places.real, places.imag))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img" '
        f'viewBox="{-width // 2} {-height // 2} {width} {height}" font-family="sans-serif" '
        f'font-size="11" text-anchor="middle" style="background:white">'
        f"<title>{escape(board['name'])}</title>{''.join(parts)}</svg>"
    )
