"""Small tables of numbers, and segmentations of photographs."""

import csv
import io
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from bnp_apps.datasets.convert import as_lines


def add_header(table: Path, header: str) -> bytes:
    """From columns separated by spaces."""
    rows = map(str.split, table.read_text("utf-8").splitlines())
    return as_lines([header, *map(",".join, rows)])


def drop_row_names(table: Path, header: str) -> bytes:
    """From the CSV that R writes."""
    _, *rows = csv.reader(table.read_text("utf-8").splitlines())
    return as_lines([header, *(",".join(row[1:]) for row in rows)])


def retime_leads(table: Path, leads: int, step: float) -> bytes:
    """Rows of a time and the leads, with the times written anew."""
    rows = np.array(table.read_text("utf-8").split(), float).reshape(-1, 1 + leads)
    return as_lines(
        " ".join([f"{number * step:.3f}", *(f"{value:.6g}" for value in row[1:])])
        for number, row in enumerate(rows)
    )


def convert_segmentations(mat: Path) -> bytes:
    annotators = loadmat(mat)["groundTruth"].ravel()
    stacked = np.stack([annotation["Segmentation"][0, 0] for annotation in annotators])
    packed = io.BytesIO()
    np.savez_compressed(packed, segmentations=stacked.astype(np.uint16))
    return packed.getvalue()
