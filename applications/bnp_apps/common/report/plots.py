"""One look for every figure."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

MODEL_COLOUR = "#0b62a4"
GREY = "#8a8f98"
# For speakers, behaviours, chains and methods; the first is ours.
PALETTE = (
    *(
        MODEL_COLOUR,
        "#e8871a",
        "#2a9d6f",
        "#d1495b",
        "#8064b5",
        "#8c6140",
        "#e07bb5",
        "#59b5d9",
        "#a8a21f",
    ),
    *("#3d4852", "#f2c14e", "#9ad29a", "#f4a09a", "#c3b1e1", "#14665f", "#7d1d3f", "#c9b08f"),
)

matplotlib.rcParams.update(
    {
        "axes.prop_cycle": f"cycler('color', {list(PALETTE)})",
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "font.size": 9,
        "legend.frameon": False,
        # Text stays text, so the browser finds a font for any script.
        "svg.fonttype": "none",
        "svg.hashsalt": "bnp",
    }
)


def create_figure(
    rows: int = 1, columns: int = 1, height: float = 3.0, width: float = 9.0, **options: Any
) -> tuple[Figure, Any]:
    """A figure, sized in inches, and its rows × columns array of axes."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def get_colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def escape_label(text: str) -> str:
    """Users' text for a label, where `$` would otherwise start a formula."""
    return "".join(letter if letter.isprintable() else " " for letter in text).replace("$", r"\$")


def render_svg(figure: Figure) -> bytes:
    """Give artists of many points `rasterized=True`."""
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(stream, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return stream.getvalue()
