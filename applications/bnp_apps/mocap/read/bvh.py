"""Biovision hierarchy files (BVH). Any joint may have position channels."""

import re
from pathlib import Path

import numpy as np

from bnp_apps.common.io.records import RecordIndex
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.text import read_text
from bnp_apps.common.messages import InputError
from bnp_apps.mocap.read.cells import (
    REEXPORT_REMEDY,
    parse_columns,
    parse_number,
    parse_numeric_lines,
)
from bnp_apps.mocap.recording import Joint, Recording, strip_subject_prefixes
from bnp_core.arrays import Floats

_MOTION = re.compile(
    r"^\s*MOTION\s+Frames\s*:\s*(\d{1,12})\s+Frame\s+Time\s*:\s*(\S+)", re.I | re.M
)
_PARTS = re.compile(
    r"\b(?:(?:ROOT|JOINT)[ \t]+(?P<name>[^\n{]+)|(?P<end>End\s+Site)"
    r"|OFFSET\s+(?P<offset>\S+\s+\S+\s+[^\s}]+)"
    r"|CHANNELS\s+\d+(?P<channels>(?:\s+[XYZ](?:position|rotation))*))|(?P<close>\})",
    re.I,
)


def read_bvh(path: Path, encoding: str) -> Recording:
    text = read_text(path, encoding)
    if not (motion := _MOTION.search(text)):
        raise InputError(path, "it has no MOTION, Frames and Frame Time lines", REEXPORT_REMEDY)
    joints, channels = _parse_hierarchy(text[: motion.start()], path)
    joint_names = strip_subject_prefixes([joint.name for joint in joints])
    names = [f"{joint_names[joint]}.{dof}" for joint, dof in channels]

    first_line = 1 + text.count("\n", 0, motion.end())
    lines = text[motion.end() :].split("\n")
    frame_lines = [line for line, content in enumerate(lines, first_line) if content.strip()]
    if not frame_lines:
        raise InputError(path, "it has a header but no frames", REEXPORT_REMEDY)
    values = _parse_frames(lines, first_line, names, path)
    if len(values) < int(motion[1]):
        cause = f"it is truncated, with {len(values)} of its {motion[1]} frames"
        raise InputError(path, cause, "Export it again, or correct its Frames line.")
    return Recording(
        path,
        names,
        values,
        rate=_parse_rate(motion[2], path),
        records=RecordIndex(np.array(frame_lines)),
        angles=[name for name in names if name[-2] == "r"],
        joints=[joint._replace(name=name) for joint, name in zip(joints, joint_names)],
    )


def _parse_rate(text: str, path: Path) -> float | None:
    """An integer or NTSC rate if Frame Time is its reciprocal to the digits written."""
    if (frame_time := parse_number(text, path, "Frame Time")) < 1e-12:
        return None
    tolerance = min(10.0 ** -len(re.sub(r"^\d*[.,]?", "", text)), 1e-3 * frame_time)
    nearest = max(1, round(1 / frame_time))
    matches = [
        rate for rate in (nearest, nearest / 1.001) if abs(1 / rate - frame_time) <= tolerance
    ]
    return matches[0] if matches else 1 / frame_time


def _parse_frames(lines: list[str], first_line: int, names: list[str], path: Path) -> Floats:
    if (values := parse_numeric_lines(lines)) is not None and values.shape[1] == len(names):
        return values
    rows = [
        (line, words)
        for line, content in enumerate(lines, first_line)
        if (words := content.split())
    ]
    for line, words in rows:
        if len(words) != len(names):
            cause = f"the frame has {len(words)} values, and the hierarchy {len(names)} channels"
            raise InputError(f"{path}, line {line}", cause, REEXPORT_REMEDY)
    return parse_columns(Table.from_rows(path, names, rows, " "))


def _parse_hierarchy(text: str, path: Path) -> tuple[list[Joint], list[tuple[int, str]]]:
    """The joints, and each channel's joint and freedom, such as `rx` or `ty`."""
    joints: list[Joint] = []
    channels: list[tuple[int, str]] = []
    open_joints: list[int] = []
    for part in _PARTS.finditer(text):
        if part["name"] or (part["end"] and open_joints):
            parent = open_joints[-1] if open_joints else -1
            name = part["name"].strip() if part["name"] else f"{joints[parent].name} end"
            open_joints.append(len(joints))
            joints.append(Joint(name, "", [], parent, np.zeros(3)))
        elif not open_joints:
            raise InputError(path, f"{part[0][:20]!r} stands outside any joint", REEXPORT_REMEDY)
        elif part["close"]:
            open_joints.pop()
        elif part["offset"]:
            offset = np.array(
                [parse_number(word, path, "an OFFSET") for word in part["offset"].split()]
            )
            joints[open_joints[-1]] = joints[open_joints[-1]]._replace(offset=offset)
        else:
            index = open_joints[-1]
            for word in part["channels"].lower().split():
                if is_angle := word.endswith("rotation"):
                    joints[index].columns.append(len(channels))
                    joints[index] = joints[index]._replace(axes=joints[index].axes + word[0])
                channels.append((index, ("r" if is_angle else "t") + word[0]))
    if open_joints or not channels:
        raise InputError(path, "its hierarchy is unclosed or has no channels", REEXPORT_REMEDY)
    return joints, channels
