"""A structure's Ramachandran plot as SVG text, since matplotlib would take a second for each."""

from collections.abc import Iterator, Mapping
from html import escape

import contourpy
import numpy as np
from markupsafe import Markup

from bnp_apps.common.report.templating import render_template
from bnp_apps.ramachandran.residues import Residues
from bnp_apps.ramachandran.verdicts import ALLOWED, CLASSES, FAVOURED, VERDICTS
from bnp_core.arrays import Array, Floats, Ints

_PACKAGE = "bnp_apps.ramachandran"
# One unit is one degree. Labels lie on a grid of character cells.
_PANEL_SIZE, _CELL_WIDTH, _CELL_HEIGHT = 360, 7.5, 15
_MAX_LABELS, _POINT_MARGIN = 20, 7
# With more rows, points that coincide are drawn once.
_MAX_POINTS = 5000
_RADII = dict(zip(VERDICTS, ('"1.9"', '"3"', '"4"')))


class StructurePlotter:
    """Draws residues over the contours of `class_percentiles`, with a panel for each class."""

    def __init__(self, class_percentiles: Floats) -> None:
        self.contours = list(map(_trace_contours, class_percentiles, ALLOWED))
        self.frame = render_template("plot_frame.svg", _PACKAGE)

    def render_svg(
        self, title: str, residues: Residues, scores: Mapping[str, Array], has_tooltips: bool
    ) -> Markup:
        """`scores` come from `Model.judge`. A tooltip names its point's residue."""
        points = np.rint(np.degrees(residues.angles[residues.measured]) * [1, -1] + 180).astype(int)
        rows = np.flatnonzero(residues.measured)
        verdicts, classes = scores["verdict"][rows], scores["class"][rows]
        is_outlier = verdicts == "outlier"
        names = name_residues(residues) if has_tooltips or is_outlier.any() else []
        names = [names[row] for row in rows.tolist()] if names else []
        positions = [f'<circle cx="{x}" cy="{y}" r=' for x, y in points.tolist()]
        tooltips = [""] * len(rows)
        if has_tooltips:
            tooltips = [f"<title>{escape(_remove_unprintable(name))}</title>" for name in names]
        layers: dict[str, dict[str, dict[object, str]]] = {
            name: {layer: {} for layer in ("ring", *VERDICTS)} for name in CLASSES
        }
        is_large = len(rows) > _MAX_POINTS
        for position, tooltip, name, verdict in zip(
            positions, tooltips, classes.tolist(), verdicts.tolist()
        ):
            mark = f"{position}{_RADII[verdict]}>{tooltip}</circle>"
            layers[name][verdict][position if is_large else mark] = mark
        for row in np.flatnonzero(scores["neighbour_verdict"][rows] == "outlier"):
            layers[classes[row]]["ring"][positions[row]] = f'{positions[row]}"7"/>'
        panels = []
        for name, contours in zip(CLASSES, self.contours):
            in_class = classes == name
            caption, labels = f"{np.count_nonzero(in_class):,}", []
            if len(outliers := np.flatnonzero(in_class & is_outlier)):
                worst = outliers[np.argsort(scores["log_density"][rows[outliers]])[:_MAX_LABELS]]
                labels = list(_position_labels(points, in_class, worst, names))
                if len(labels) < len(outliers):
                    caption += f"; {len(labels)} of {len(outliers):,} outliers named"
            groups = (
                f'<g class="{key}">{"".join(marks.values())}</g>'
                for key, marks in layers[name].items()
            )
            panels.append((f"{name} ({caption})", contours, Markup("".join(groups)), labels))
        counts = ", ".join(f"{np.count_nonzero(verdicts == name):,} {name}" for name in VERDICTS)
        title = f"{_remove_unprintable(title)}: {counts}"
        return render_template("plot.svg", _PACKAGE, title=title, frame=self.frame, panels=panels)


def name_residues(residues: Residues) -> list[str]:
    """Such as `A LEU 3`, followed by any alternate location and, in an ensemble, the model."""
    columns = residues.chain, residues.res, residues.resnum, residues.icode, residues.altloc
    names = [
        f"{chain} {res} {number}{icode}{altloc and f' ({altloc})'}".lstrip()
        for chain, res, number, icode, altloc in zip(*(column.tolist() for column in columns))
    ]
    if residues.later_model.any():
        return [f"{name} #{model}" for name, model in zip(names, residues.model.tolist())]
    return names


def _remove_unprintable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)


def _trace_contours(percentiles: Floats, allowed: float) -> list[Markup]:
    """Return the path data of the allowed region and of the favoured one."""
    axis = np.linspace(0, _PANEL_SIZE, len(percentiles) + 1)
    closed = np.pad(percentiles, (0, 1), mode="wrap").T
    generator = contourpy.contour_generator(
        axis, _PANEL_SIZE - axis, closed, fill_type="OuterOffset"
    )
    return [
        Markup(
            "".join(
                "M" + "%.1f,%.1f " * len(ring) % tuple(ring.ravel().tolist()) + "z"
                for outline, offsets in zip(*generator.filled(level, 101))
                for ring in np.split(outline, offsets[1:-1])
            )
        )
        for level in (allowed, FAVOURED)
    ]


def _position_labels(
    points: Ints, in_class: Array, rows: Ints, names: list[str]
) -> Iterator[tuple[str, list[float]]]:
    """Put each name in the nearest run of cells that holds no point and no other label.

    Yields the name, with its position and the two ends of its leader line.
    """
    cell = np.array([_CELL_WIDTH, _CELL_HEIGHT])
    is_occupied = np.zeros((_PANEL_SIZE // cell).astype(int), bool)
    offsets = _POINT_MARGIN * np.arange(-1, 2)[:, None]
    xs, ys = (
        ((points[in_class, axis] + offsets) // cell[axis]).astype(int).clip(0, size - 1)
        for axis, size in enumerate(is_occupied.shape)
    )
    is_occupied[xs[:, None], ys] = True
    for row in rows:
        name, (x, y) = _remove_unprintable(names[row]), points[row].tolist()
        width = len(name) + 1
        totals = np.vstack([np.zeros_like(is_occupied[0]), is_occupied]).cumsum(axis=0)
        columns, lines = np.nonzero(totals[width:] == totals[:-width])
        if len(columns):
            ends = np.clip(x, columns * _CELL_WIDTH, (columns + width - 1) * _CELL_WIDTH)
            best = np.hypot(ends - x, (lines + 0.5) * _CELL_HEIGHT - y).argmin()
            is_occupied[columns[best] : columns[best] + width, lines[best]] = True
            top = lines[best] * _CELL_HEIGHT
            yield name, [columns[best] * _CELL_WIDTH, top + 12, x, y, ends[best], top + 8]
