"""Treebanks, as one bracketed tree a line."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bnp_apps.datasets.convert import as_lines
from bnp_apps.datasets.convert.archives import read_members_by_name

# A label, which may be empty, and then words or other nodes.
Node = list["Node | str"]


def convert_penn_sample(archive: Path, numbers: Sequence[int]) -> bytes:
    """The files from the first number to the last."""
    files = read_members_by_name(archive, "treebank/combined/wsj_*.mrg")
    selected = (files[f"wsj_{index:04}.mrg"] for index in range(numbers[0], numbers[1] + 1))
    return _format_trees(tree for content in selected for tree in _parse_trees(content))


def convert_gum(repository: Path, split: str) -> bytes:
    """Reddit's documents are distributed without their words."""
    files = read_members_by_name(repository, "gum-*/splits.md", "gum-*/const/*.ptb")
    section = re.split(rf"## {split}\s", files["splits.md"].decode())[1].split("##")[0]
    names = sorted(name for name in re.findall(r"\* (\w+)", section) if "_reddit_" not in name)
    return _format_trees(tree for name in names for tree in _parse_trees(files[f"{name}.ptb"]))


def convert_masc(repository: Path, last_digits: Sequence[int]) -> bytes:
    files = read_members_by_name(repository, "src/main/resources/Propbank/*.mrg")
    kept = [content for name, content in files.items() if not name.startswith("wsj_")]
    trees = _read_split(kept, last_digits)
    return _format_trees(_prune_tree(tree, "CODE") for tree in trees)


def convert_keyaki(repository: Path, last_digits: Sequence[int]) -> bytes:
    patterns = (f"treebank/{genre}_*.psd" for genre in ("aozora", "diet", "wikipedia"))
    trees = _read_split(read_members_by_name(repository, *patterns).values(), last_digits)
    pruned = (_prune_tree(tree, "ID", empty_word_pattern=r"\*.*|0") for tree in trees)
    # The outer bracket must wrap exactly one sentence.
    sentences = (tree for tree in pruned if len(tree) == 2 and _is_well_formed(tree))
    return _format_trees(map(_strip_indices, sentences))


def _read_split(files: Iterable[bytes], last_digits: Sequence[int]) -> list[Node]:
    """The trees of the files whose zero-based index ends in one of `last_digits`."""
    selected = (content for index, content in enumerate(files) if index % 10 in last_digits)
    return [tree for content in selected for tree in _parse_trees(content)]


def _parse_trees(content: bytes) -> list[Node]:
    trees: list[Node] = []
    open_nodes: list[Node] = []
    for opening, label, word in re.findall(r"(\()([^\s()]*)|([^\s()]+)|\)", content.decode(), re.A):
        if opening:
            open_nodes.append([label])
        elif word:
            open_nodes[-1].append(word)
        elif len(open_nodes) > 1:
            open_nodes[-2].append(open_nodes.pop())
        else:
            trees.append(open_nodes.pop())
    return trees


def _prune_tree(node: Node, markup: str, empty_word_pattern: str | None = None) -> Node:
    """Remove `markup` nodes, words that match `empty_word_pattern`, and emptied nodes."""
    label, *children = node
    kept: Node = []
    for child in children:
        if isinstance(child, str):
            kept += (
                [] if empty_word_pattern and re.fullmatch(empty_word_pattern, child) else [child]
            )
        elif pruned := _prune_tree(child, markup, empty_word_pattern):
            kept.append(pruned)
    return [label, *kept] if kept and label != markup else []


def _is_well_formed(node: Node) -> bool:
    """Each node has one word, or only nodes."""
    children = node[1:]
    if len(children) == 1 and isinstance(children[0], str):
        return True
    return all(isinstance(child, list) and _is_well_formed(child) for child in children)


def _strip_indices(node: Node) -> Node:
    label, *children = node
    stripped = re.sub(r"[-=]\d+", "", str(label).partition(";")[0])
    return [
        stripped,
        *(child if isinstance(child, str) else _strip_indices(child) for child in children),
    ]


def _format_trees(trees: Iterable[Node]) -> bytes:
    return as_lines(_format_node(tree) for tree in trees if tree)


def _format_node(node: Node | str) -> str:
    return node if isinstance(node, str) else f"({' '.join(map(_format_node, node))})"
