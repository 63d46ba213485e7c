"""A recording as it is read, whatever its format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnp_apps.common.io.records import RecordIndex
from bnp_core.arrays import Floats, Ints

AXES = "xyz"
_HIPS = re.compile(r"(.*[ _.]|mixamorig)?(hips|pelvis)", re.I)


class Joint(NamedTuple):
    """A joint whose rotation is the product of rotations about `axes` by the angles in `columns`.

    `offset` is from its `parent` (-1 for none), in the parent's frame. `basis` holds the axes that
    its angles refer to.
    """

    name: str
    axes: str
    columns: list[int]
    parent: int = -1
    offset: Floats | None = None
    basis: Floats | None = None


@dataclass(frozen=True)
class Recording:
    """`values` is frames × channels, with NaN where one is missing. Known angles are in degrees."""

    path: Path
    names: list[str]
    values: Floats
    # Frames per second, if the file states it.
    rate: float | None = None
    # Each frame's time in seconds, if the file states it.
    times: Floats | None = None
    # Each frame's number less the first's, if the file may skip frames.
    frame_offsets: Ints | None = None
    # The channels that the format defines as angles.
    angles: list[str] = field(default_factory=list)
    # For joint angles: the root first, and parents before their children.
    joints: list[Joint] = field(default_factory=list)
    # For markers and keypoints: the channels are each point's coordinates in turn.
    points: list[str] = field(default_factory=list)
    edges: list[tuple[int, int]] = field(default_factory=list)
    # The number of frames between time 0 and the first frame, where there are no `times`.
    first_frame: float = 0.0
    # The records of a text file or table.
    records: RecordIndex | None = None
    # The sample sheet's `group`.
    group: str = ""

    def get_records(self) -> RecordIndex:
        """`records`, or for a binary format the frames numbered from 1."""
        return self.records or RecordIndex(np.arange(len(self.values)) + 1)

    @property
    def frame_rate(self) -> float:
        """`rate`, once `resolve_rate` has set it."""
        assert self.rate, "`read_recordings` gives every recording a rate"
        return self.rate

    @property
    def coordinates(self) -> Floats:
        """Frames × points × 2 or 3."""
        return self.values.reshape(len(self.values), len(self.points), -1)


def name_point_channels(points: Sequence[str], dimension: int) -> list[str]:
    return [f"{point}.{axis}" for point in points for axis in AXES[:dimension]]


def strip_subject_prefixes(names: Sequence[str]) -> list[str]:
    """`Anna:knee` becomes `knee`, so that subjects match, unless two names would collide."""
    short_names = [" ".join(name.rpartition(":")[2].split()) for name in names]
    return [
        short_name if short_names.count(short_name) == 1 else name
        for name, short_name in zip(names, short_names)
    ]


def compose_rotations(axes: str, degrees: Floats) -> Floats:
    """Frames × 3 × 3: the product of rotations about `axes`, given frames × axes angles."""
    total: Floats = np.tile(np.eye(3), (len(degrees), 1, 1))
    for axis, angle in zip(axes, np.radians(degrees).T):
        first, second = (AXES.index(axis) + 1) % 3, (AXES.index(axis) + 2) % 3
        cosine, sine = np.cos(angle)[:, None], np.sin(angle)[:, None]
        first_column, second_column = total[:, :, first], total[:, :, second]
        first_column[:], second_column[:] = (
            cosine * first_column + sine * second_column,
            cosine * second_column - sine * first_column,
        )
    return total


def compute_joint_positions(joints: Sequence[Joint], values: Floats) -> Floats:
    """Frames × joints × 3 by forward kinematics, with the root at the origin."""
    positions = np.zeros((len(values), len(joints), 3))
    orientations: list[Floats] = []
    for index, joint in enumerate(joints):
        rotation = compose_rotations(joint.axes, values[:, joint.columns])
        if joint.basis is not None:
            rotation = joint.basis @ rotation @ joint.basis.T
        if joint.parent >= 0 and joint.offset is not None:
            parent = orientations[joint.parent]
            positions[:, index] = positions[:, joint.parent] + parent @ joint.offset
            rotation = parent @ rotation
        orientations.append(rotation)
    return positions


def list_root_joints(recording: Recording) -> list[Joint]:
    """The root and the joints that only place the body below it: their rotation is heading.

    Exporters often put a reference node above the hips.
    """
    joints, indices = recording.joints, [0]
    children = [
        [index for index, joint in enumerate(joints) if joint.parent == parent and joint.axes]
        for parent in range(len(joints))
    ]
    while candidates := children[indices[-1]]:
        angles = recording.values[:, joints[indices[-1]].columns]
        is_static = not (np.abs(angles - angles[0]) > 1e-6).any()
        hips = [index for index in candidates if _HIPS.fullmatch(joints[index].name)]
        is_parent_of_body = len(children[candidates[0]]) > 2 or (is_static and len(indices) == 1)
        if not hips and not (len(candidates) == 1 and is_parent_of_body):
            break
        indices.append((hips or candidates)[0])
    return [joints[index] for index in indices]
