"""The report's figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bnp_apps.common.report.plots import GREY, MODEL_COLOUR, create_figure
from bnp_apps.ramachandran.metrics import GroupGain
from bnp_core.arrays import Floats
from bnp_core.models.hdp_mixture.maps import NeighbourMaps

_COLUMNS = 7
_POINTS = 90
_EXTENT = (-182, 178, -182, 178)


def plot_type_maps(maps: NeighbourMaps) -> Figure:
    grids = maps.evaluate_grid(maps.encode([[label, "", ""] for label in maps.labels]), _POINTS)
    style = {"cmap": "Blues", "vmin": -7, "vmax": 2}
    return _plot_panels(grids, maps.labels, "log density", style)


def plot_neighbour_effects(maps: NeighbourMaps, side: int) -> Figure:
    """How each neighbour changes the density, averaged over the residue types."""
    frequencies = maps.counts.sum(axis=(1, 2)) / maps.counts.sum()

    def compute_density(neighbour: int) -> Floats:
        codes = np.full((len(frequencies), 3), len(maps.neighbours))
        codes[:, 0], codes[:, 1 + side] = np.arange(len(frequencies)), neighbour
        return np.tensordot(frequencies, np.exp(maps.evaluate_grid(codes, _POINTS)), 1)

    *densities, average = map(compute_density, range(len(maps.neighbours) + 1))
    # Fade the change where hardly any residue lies.
    changes = [
        np.log(density / average) * np.tanh(30 * np.maximum(density, average))
        for density in densities
    ]
    titles = [f"{name}–X" if side == 0 else f"X–{name}" for name in maps.neighbours]
    style = {"cmap": "RdBu_r", "vmin": -1.5, "vmax": 1.5}
    return _plot_panels(changes, titles, "change in log density", style)


def _plot_panels(grids: Any, titles: Sequence[str], quantity: str, style: dict[str, Any]) -> Figure:
    rows = -(-len(titles) // _COLUMNS)
    figure, axes = create_figure(rows, _COLUMNS, height=1.3 * rows + 0.4)
    for index, panel in enumerate(axes.flat):
        if index >= len(titles):
            panel.set_axis_off()
            continue
        image = panel.imshow(
            grids[index].T, origin="lower", extent=_EXTENT, interpolation="none", **style
        )
        panel.set(xticks=[], yticks=[])
        panel.set_title(titles[index], pad=3, y=1)
        panel.spines[:].set(visible=True, color=GREY)
    ticks = [-120, 0, 120]
    axes[-1, 0].set(xticks=ticks, yticks=ticks, xlabel="φ", ylabel="ψ")
    figure.colorbar(image, ax=axes, label=quantity, shrink=0.7, aspect=30, pad=0.01)
    return figure


def plot_gain_by_size(gains: Sequence[GroupGain]) -> Figure:
    figure, ((panel,),) = create_figure(height=3.6)
    sizes = [group.training_residues for group in gains]
    means, errors = np.array([group.gain for group in gains]).T
    panel.errorbar(
        sizes, means, errors, fmt="o", ms=3, color=MODEL_COLOUR, ecolor="#c5cad1", lw=0.7
    )
    panel.axhline(0, color=GREY, lw=1)
    panel.set(
        xscale="log", xlabel="training residues in the group", ylabel="gain, nats per residue"
    )
    panel.xaxis.set_major_formatter("{x:,.0f}")
    return figure
