"""An image as superpixels, with colour and texture histograms and cues along their borders."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.color import rgb2lab
from skimage.segmentation import slic

from bnp_core.arrays import Floats, Ints

SUPERPIXELS = 700
_LIGHTNESS_EDGES = np.linspace(10, 90, 7)
_HUE_EDGES = np.array([-30, -16, -8, -3, 3, 8, 16, 30])
_ENERGY_EDGES = np.array([0.3, 0.7, 1.5, 3, 6])
COLOUR_BINS = (len(_LIGHTNESS_EDGES) + 1) * (len(_HUE_EDGES) + 1) ** 2
TEXTURE_BINS = (len(_ENERGY_EDGES) + 1) ** 2 * 4
BINS = (COLOUR_BINS, TEXTURE_BINS)


@dataclass(frozen=True)
class Superpixels:
    """An oversegmentation with its features."""

    # Height × width: each pixel's superpixel.
    labels: Ints
    # Superpixels × bins of pixel counts: colours, then textures.
    histograms: Floats
    # For each adjacent pair: its indices, its border's length and its mean contrasts.
    pairs: Ints
    lengths: Floats
    contrasts: Floats


def compute_superpixels(image: Floats) -> Superpixels:
    """`image` is height × width × RGB, from 0 to 1."""
    lab = rgb2lab(image).astype(np.float32)
    labels = slic(
        lab / 100,
        SUPERPIXELS,
        compactness=0.12,
        sigma=1,
        max_num_iter=6,
        convert2lab=False,
        start_label=0,
    )
    superpixel_count = int(labels.max()) + 1
    smooth = ndimage.gaussian_filter(lab, (1, 1, 0))
    colours = np.digitize(smooth[..., 0], _LIGHTNESS_EDGES)
    for channel in (1, 2):
        colours = colours * (len(_HUE_EDGES) + 1) + np.digitize(smooth[..., channel], _HUE_EDGES)
    textures, energy = _compute_textures(lab[..., 0])
    bin_count = sum(BINS)
    bin_indices = np.append(
        labels * bin_count + colours, labels * bin_count + COLOUR_BINS + textures
    )
    histograms = np.bincount(bin_indices, minlength=superpixel_count * bin_count).reshape(
        superpixel_count, bin_count
    )
    return Superpixels(
        labels,
        histograms.astype(np.float32),
        *_find_borders(labels, _compute_contrasts(lab, energy)),
    )


def _compute_gradient(channel: Floats, scale: float) -> tuple[Floats, Floats]:
    vertical, horizontal = (
        ndimage.gaussian_filter(channel, scale, order) for order in ((1, 0), (0, 1))
    )
    return scale * vertical, scale * horizontal


def _compute_textures(lightness: Floats) -> tuple[Ints, Floats]:
    """Each pixel's texture bin, from its fine and coarse energy and its main direction."""
    vertical, horizontal = _compute_gradient(lightness, 0.7)
    fine = ndimage.gaussian_filter(np.hypot(vertical, horizontal), 2)
    coarse = ndimage.gaussian_filter(np.abs(ndimage.gaussian_laplace(lightness, 2)) * 4, 2)
    doubled_angle = [
        ndimage.gaussian_filter(part, 2)
        for part in (horizontal**2 - vertical**2, 2 * horizontal * vertical)
    ]
    direction = (
        np.rint(np.arctan2(doubled_angle[1], doubled_angle[0]) / (np.pi / 2)).astype(int) % 4
    )
    levels = np.digitize(fine, _ENERGY_EDGES) * (len(_ENERGY_EDGES) + 1) + np.digitize(
        coarse, _ENERGY_EDGES
    )
    return levels * 4 + direction, fine


def _compute_contrasts(lab: Floats, energy: Floats) -> Floats:
    """Height × width × cues: changes of lightness, hue and roughness, and roughness itself."""
    roughness = np.log(energy + 0.3)
    cues = [np.hypot(*_compute_gradient(lab[..., 0], scale)) for scale in (1, 4)]
    cues.append(
        np.hypot(*(np.hypot(*_compute_gradient(lab[..., channel], 2)) for channel in (1, 2)))
    )
    cues += [10 * np.hypot(*_compute_gradient(roughness, 5)), ndimage.gaussian_filter(energy, 8)]
    return np.stack(cues, axis=2)


def _find_borders(labels: Ints, cues: Floats) -> tuple[Ints, Floats, Floats]:
    superpixel_count, keys, values = int(labels.max()) + 1, [], []
    for first, second in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        is_border = labels[first] != labels[second]
        sides = np.sort([labels[first][is_border], labels[second][is_border]], axis=0)
        keys.append(sides[0] * superpixel_count + sides[1])
        values.append((cues[first][is_border] + cues[second][is_border]) / 2)
    distinct, border_indices, lengths = np.unique(
        np.concatenate(keys), return_inverse=True, return_counts=True
    )
    totals = np.column_stack(
        [np.bincount(border_indices, cue, len(distinct)) for cue in np.concatenate(values).T]
    )
    return (
        np.column_stack(np.divmod(distinct, superpixel_count)),
        lengths.astype(float),
        totals / lengths[:, None],
    )
