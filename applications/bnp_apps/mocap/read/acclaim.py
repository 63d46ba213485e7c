"""Acclaim motion files (AMC), and their skeletons (ASF) where one lies beside them."""

from collections import defaultdict
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnp_apps.common.io.inputs import get_format_suffix
from bnp_apps.common.io.records import RecordIndex
from bnp_apps.common.io.table import Table
from bnp_apps.common.io.text import read_text
from bnp_apps.common.messages import InputError
from bnp_apps.mocap.read.cells import (
    REEXPORT_REMEDY,
    parse_columns,
    parse_number,
    parse_numeric_lines,
    set_frame_numbers,
)
from bnp_apps.mocap.recording import AXES, Joint, Recording, compose_rotations
from bnp_core.arrays import Floats

_ROOT_DOFS = ["tx", "ty", "tz", "rx", "ry", "rz"]
# In the CMU database's skeletons; its other joints rotate about x, y and z in that order.
_CMU_DOFS = {
    side + bone: dofs
    for side in "lr"
    for bone, dofs in {
        "clavicle": ["ry", "rz"],
        "wrist": ["ry"],
        **dict.fromkeys(("hand", "thumb", "foot"), ["rx", "rz"]),  # noqa: RUF024 (never changed)
    }.items()
}


class _Bone(NamedTuple):
    dofs: list[str]
    vector: Floats
    basis: Floats
    children: list[str]


def read_amc(path: Path, encoding: str) -> Recording:
    lines = read_text(path, encoding).lower().rstrip().split("\n")
    table, checked_line_count = _parse_regular_frames(lines)
    frames, by_bone, keywords = _parse_amc(lines[:checked_line_count], path)
    widths = {bone: len(rows[0]) for bone, rows in by_bone.items()}
    skeleton = _find_skeleton(path, widths, encoding)
    names = [
        f"{bone}.{dof}"
        for bone, width in widths.items()
        for dof in (skeleton[bone].dofs if skeleton else _infer_dofs(bone, width, path))
    ]
    if not names:
        raise InputError(path, "its frames hold no numbers", REEXPORT_REMEDY)
    if table is None:
        rows = [
            (line, [frame, *(word for words in parts for word in words)])
            for (line, frame), *parts in zip(frames, *by_bone.values())
        ]
        table = parse_columns(Table.from_rows(path, ["the frame", *names], rows, " "))
    values = table[:, 1:].copy()
    is_angle = [name[-2] == "r" for name in names]
    if ":radians" in keywords:
        values[:, is_angle] = np.degrees(values[:, is_angle])
    stated_rate = keywords.get(":samples-per-second")
    frame_lines = [line for line, text in enumerate(lines, 1) if text.strip().isdecimal()]
    recording = Recording(
        path,
        names,
        values,
        rate=parse_number(stated_rate[0], path, "the rate") if stated_rate else None,
        records=RecordIndex(np.array(frame_lines)),
        angles=[name for name, angle in zip(names, is_angle) if angle],
        joints=_build_skeleton(skeleton, names)
        if skeleton
        else [
            _build_joint(bone, names) for bone in sorted(widths, key=lambda bone: bone != "root")
        ],
    )
    return set_frame_numbers(recording, table[:, 0], 1)


def _parse_regular_frames(lines: list[str]) -> tuple[Floats | None, int]:
    """The fast path, for files whose frames all have the first frame's layout.

    Returns each frame's number and values, or None, and how many lines `_parse_amc` must check.
    """
    starts = list(
        islice((index for index, line in enumerate(lines) if line.strip().isdecimal()), 2)
    )
    if len(starts) < 2 or (len(lines) - starts[0]) % (period := starts[1] - starts[0]):
        return None, len(lines)
    parts = []
    for first in range(*starts):
        bone_lines = lines[first::period]
        if first == starts[0]:
            is_regular = all(line.strip().isdecimal() for line in bone_lines)
        else:
            bone = bone_lines[0][: bone_lines[0].find(" ") + 1]
            is_one_name = bone[:1].isalpha() and len(bone.split()) == 1
            is_regular = is_one_name and all(map(str.startswith, bone_lines, repeat(bone)))
            bone_lines = [line[len(bone) :] for line in bone_lines]
        if (
            not is_regular
            or (part := parse_numeric_lines(bone_lines)) is None
            or len(part) < len(bone_lines)
        ):
            return None, len(lines)
        parts.append(part)
    return np.hstack(parts), starts[1]


def _parse_amc(
    lines: list[str], path: Path
) -> tuple[list[tuple[int, str]], dict[str, list[list[str]]], dict[str, list[str]]]:
    """Each frame's line and number, each bone's words in each frame, and the header's keywords."""
    frames: list[tuple[int, str]] = []
    by_bone: dict[str, list[list[str]]] = defaultdict(list)
    keywords = {}
    for line, content in enumerate(lines, 1):
        words = content.split()
        if not words or words[0][0] == "#":
            continue
        if words[0][0] == ":":
            keywords[words[0]] = words[1:]
        elif len(words) == 1 and words[0].isdecimal():
            frames.append((line, words[0]))
        else:
            rows = by_bone[words[0]]
            if len(rows) != len(frames) - 1 or (rows and len(rows[0]) != len(words) - 1):
                cause = f"{content.strip()[:40]!r} is misplaced or has the wrong number of values"
                raise InputError(f"{path}, line {line}", cause, REEXPORT_REMEDY)
            rows.append(words[1:])
    if not by_bone:
        raise InputError(path, "it has no AMC frames", REEXPORT_REMEDY)
    if short := [bone for bone, rows in by_bone.items() if len(rows) < len(frames)]:
        cause = f"the last frame lacks {short[0]}, so the file is truncated"
        raise InputError(f"{path}, line {frames[-1][0]}", cause, REEXPORT_REMEDY)
    return frames, by_bone, keywords


def _infer_dofs(bone: str, width: int, path: Path) -> list[str]:
    default_dofs = _ROOT_DOFS if width > 3 else _CMU_DOFS.get(bone, [])
    if len(default_dofs) == width:
        return default_dofs
    if width > 3:
        cause = f"{bone} has {width} values, whose meaning only the skeleton gives"
        raise InputError(path, cause, "Put its ASF file beside it, under the same name.")
    return _ROOT_DOFS[3 : 3 + width]


def _find_skeleton(path: Path, widths: dict[str, int], encoding: str) -> dict[str, _Bone] | None:
    """For 86_01.amc: 86_01.asf, else 86.asf, else the directory's only ASF file, if it fits."""
    candidates = {
        candidate.name.lower().partition(".asf")[0]: candidate
        for candidate in sorted(path.parent.glob("*.[aA][sS][fF]*"))
        if get_format_suffix(candidate) == ".asf" and not candidate.name.startswith(".")
    }
    stem = path.name.lower().partition(".amc")[0]
    named_path = candidates.get(stem) or candidates.get(stem.partition("_")[0])
    if not named_path and len(candidates) != 1:
        return None
    skeleton_path = named_path or next(iter(candidates.values()))
    bones = _read_asf(skeleton_path, encoding)
    if all(bone in bones and len(bones[bone].dofs) == width for bone, width in widths.items()):
        return bones
    if named_path:
        raise InputError(
            path, f"its bones differ from those of {named_path}", "Remove or replace that."
        )
    return None


def _read_asf(path: Path, encoding: str) -> dict[str, _Bone]:
    section, in_radians = "", False
    entries: list[dict[str, list[str]]] = [{"name": ["root"], "dof": _ROOT_DOFS}]
    children: dict[str, list[str]] = defaultdict(list)
    for line in read_text(path, encoding).lower().split("\n"):
        key, *words = line.partition("#")[0].split() or [""]
        if key.startswith(":"):
            section = key
        elif section == ":units" and key == "angle":
            in_radians = words[:1] == ["rad"]
        elif section == ":root" and key == "order":
            entries[0]["dof"] = words
        elif section == ":bonedata" and key == "begin":
            entries.append({})
        elif section == ":bonedata":
            entries[-1][key] = words
        elif section == ":hierarchy":
            children[key] += words
    bones = {}
    try:
        for entry in entries:
            *angles, order = entry.get("axis", ["0", "0", "0", AXES])
            axis_angles = np.array([[angles[AXES.index(axis)] for axis in order[::-1]]], float)
            basis = compose_rotations(
                order[::-1], np.degrees(axis_angles) if in_radians else axis_angles
            )[0]
            direction = np.array(entry.get("direction", ["0"] * 3), float).reshape(3)
            vector = direction * float(entry.get("length", ["0"])[0])
            name = entry["name"][0]
            bones[name] = _Bone(entry.get("dof", []), vector, basis, children[name])
    except (KeyError, IndexError, ValueError):
        raise InputError(
            path, "a bone's name, axis or length is invalid", REEXPORT_REMEDY
        ) from None
    reached = ["root"]
    for name in reached:
        reached += [child for child in bones[name].children if child in bones.keys() - reached]
    if len(bones) == 1 or len(reached) != len(bones):
        raise InputError(path, "its hierarchy does not join all its bones", REEXPORT_REMEDY)
    return {name: bones[name] for name in reached}


def _build_joint(bone: str, names: list[str]) -> Joint:
    # The first rotation is applied first, so it is last in the product.
    rotation_names = {f"{bone}.r{axis}" for axis in AXES}
    columns = [index for index, name in enumerate(names) if name in rotation_names][::-1]
    return Joint(bone, "".join(names[index][-1] for index in columns), columns)


def _build_skeleton(bones: dict[str, _Bone], names: list[str]) -> list[Joint]:
    """A joint at the start of each bone, and one with no angles at the end of each last bone."""
    joints = [_build_joint(name, names)._replace(basis=bone.basis) for name, bone in bones.items()]
    indices = {name: bone_index for bone_index, name in enumerate(bones)}
    for parent, (name, bone) in enumerate(bones.items()):
        for index in (indices[child] for child in bone.children if indices.get(child, 0) > parent):
            joints[index] = joints[index]._replace(parent=parent, offset=bone.vector)
        if not bone.children:
            joints.append(Joint(f"{name} end", "", [], parent, bone.vector))
    return joints
