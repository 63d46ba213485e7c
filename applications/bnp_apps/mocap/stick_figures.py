"""An animated stick figure of a typical segment of each behaviour, as SVG that needs no script."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from scipy.sparse.csgraph import minimum_spanning_tree

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.messages import collect_notes
from bnp_apps.common.report.plots import get_colour
from bnp_apps.mocap.gaps import interpolate_gaps
from bnp_apps.mocap.points import align_points, find_outlier_markers
from bnp_apps.mocap.read.formats import read_recordings
from bnp_apps.mocap.recording import Recording, compute_joint_positions
from bnp_apps.mocap.settings import ReadSettings
from bnp_apps.mocap.study import Run
from bnp_core.arrays import Floats

_MAX_FIGURE_COUNT, _MAX_SECONDS, _POSES_PER_SECOND = 40, 4.0, 15
_HALF_WIDTH = 200
_FIGURE = Markup(
    '<figure style="width:9.5rem;margin:0"><svg viewBox="-{half} -{half} {size} {size}" role="img" '
    'aria-label="{caption}"><path d="{still}" fill="none" stroke="{colour}" stroke-width="7" '
    'stroke-linecap="round"><animate attributeName="d" values="{poses}" dur="{seconds:.2f}s" '
    'repeatCount="indefinite"/></path></svg><figcaption>{caption}</figcaption></figure>'
)


def render_gallery(runs: Sequence[Run], inputs: Sequence[Input], settings: ReadSettings) -> Markup:
    """Of each behaviour, the middle of the segment that holds its median frame by duration."""
    examples: dict[str, list[Run]] = {}
    for behaviour in sorted({run.behaviour for run in runs})[:_MAX_FIGURE_COUNT]:
        behaviour_runs = sorted(
            (run for run in runs if run.behaviour == behaviour), key=lambda run: run.seconds
        )
        total = np.cumsum([run.seconds for run in behaviour_runs])
        typical = behaviour_runs[total.searchsorted(total[-1] / 2)]
        examples.setdefault(typical.recording, []).append(typical)
    figures = {}
    for name, example_runs in examples.items():
        with collect_notes():  # already reported when it was first read
            files = [file for file in inputs if f"{name}.".startswith(f"{file.name}.")]
            recording = read_recordings(files, settings)[name]
        for run in example_runs:
            figures[run.behaviour] = _render_figure(recording, run, settings.longest_gap)
    if not any(figures.values()):
        return Markup()
    content = Markup().join(figures[behaviour] for behaviour in sorted(figures))
    return Markup('<div style="display:flex;flex-wrap:wrap;gap:.5rem">{}</div>').format(content)


def _render_figure(recording: Recording, run: Run, longest_gap: float) -> Markup:
    rate = recording.frame_rate
    length = min(run.end - run.first, max(1, round(_MAX_SECONDS * rate)))
    stride = max(1, round(rate / _POSES_PER_SECOND))
    frames = (run.first + run.end - length) // 2 + np.arange(0, length, stride)
    edges = [
        (joint.parent, index) for index, joint in enumerate(recording.joints) if joint.parent >= 0
    ]
    if edges:
        poses = compute_joint_positions(recording.joints, recording.values[frames])
    elif recording.points:
        frame_offsets = (
            frames if recording.frame_offsets is None else recording.frame_offsets[frames]
        )
        poses = interpolate_gaps(recording, recording.values, longest_gap)[frame_offsets]
        poses = poses.reshape(len(frames), len(recording.points), -1)
        poses[:, find_outlier_markers(recording.coordinates)] = np.nan
    else:
        return Markup()
    observed = np.flatnonzero(np.isfinite(poses).all(axis=(0, 2))).tolist()
    if len(observed) < 2:
        return Markup()
    poses = poses[:, observed]
    edges = [
        (observed.index(a), observed.index(b))
        for a, b in edges or recording.edges
        if {a, b} <= {*observed}
    ]
    ends = (
        _project_to_pixels(poses, _find_vertical_axis(recording))[:, edges or _infer_edges(poses)]
        .reshape(len(poses), -1, 4)
        .tolist()
    )
    svg_paths = ["".join("M{} {}L{} {}".format(*line) for line in pose) for pose in ends]
    return _FIGURE.format(
        half=_HALF_WIDTH,
        size=2 * _HALF_WIDTH,
        still=svg_paths[0],
        poses=";".join(svg_paths),
        seconds=len(svg_paths) * stride / rate,
        colour=get_colour(run.behaviour),
        caption=f"{run.behaviour}: {run.recording[-12:]}, {frames[0] / rate:.0f} s",
    )


def _find_vertical_axis(recording: Recording) -> int:
    """The axis of the body's largest extent over the whole recording, so all its figures agree."""
    values = recording.values[:: 1 + len(recording.values) // 200]
    if recording.points:
        poses = values.reshape(len(values), len(recording.points), -1)
    else:
        poses = compute_joint_positions(recording.joints, values)
    return int(np.ma.masked_invalid(poses).std(axis=1).mean(axis=0).argmax())


def _project_to_pixels(poses: Floats, up: int) -> Floats:
    """Centred and flattened, with the body's longest extent upright."""
    poses = poses - poses.mean(axis=1, keepdims=True)
    if poses.shape[2] == 2:
        poses = align_points(poses, poses[0])
        axis = np.linalg.svd(poses.mean(axis=0))[2][0]
        # The first point, usually the nose, is at the top, and no figure is mirrored.
        axis *= -1 if poses[:, 0].mean(axis=0) @ axis > 0 else 1
        flat = poses @ np.array([[axis[1], axis[0]], [-axis[0], axis[1]]])
    else:
        horizontal = np.delete(poses, up, axis=2)
        major_axis, minor_axis = np.linalg.svd(horizontal.reshape(-1, 2), full_matrices=False)[2]
        flat = np.stack(
            [horizontal @ (0.8 * major_axis + 0.6 * minor_axis), -poses[:, :, up]], axis=2
        )
    pixels: Floats = np.rint(flat * 0.95 * _HALF_WIDTH / (np.abs(flat).max() or 1.0)).astype(int)
    return pixels


def _infer_edges(poses: Floats) -> list[tuple[int, int]]:
    """Where a file names no bones: the tree of points that stay near and at a steady distance."""
    distances = np.linalg.norm(poses[:, :, None] - poses[:, None], axis=3)
    costs = distances.mean(axis=0) + 5.0 * distances.std(axis=0) + 1e-6
    return list(zip(*minimum_spanning_tree(np.triu(costs, 1)).nonzero()))
