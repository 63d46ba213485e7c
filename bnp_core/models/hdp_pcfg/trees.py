"""Constituency trees, stored flat so that no depth can overflow the stack."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

ROOT = "ROOT"
_OUTER_LABELS = {ROOT, "TOP", "VROOT", "S1"}
# Nodes that cover no text: empty elements and markup.
NON_TEXT_LABELS = {"-NONE-", "CODE", "METADATA"}
_FUNCTIONS = re.compile(r"(?<=.)[-=;].*")
_TAG_INDEX = re.compile(r"(?<=\w)(;.+|[-=]\d+)$")


class Bracket(NamedTuple):
    """A phrase over `words[start:end]`."""

    label: str
    start: int
    end: int


class Tree(NamedTuple):
    """`brackets` has children before their parents, left to right, and omits the outer one."""

    words: list[str]
    tags: list[str]
    brackets: list[Bracket]


def is_outer_label(label: str, depth: int) -> bool:
    """Whether a node at `depth` (1 for the outermost) only wraps the sentence."""
    return not label or (depth <= 2 and label.upper() in _OUTER_LABELS)


@lru_cache(4096)
def strip_tag_index(label: str) -> str:
    """Remove a coindex or a sense annotation from a tag."""
    return _TAG_INDEX.sub("", label)


@lru_cache(4096)
def strip_function_labels(label: str) -> str:
    """Remove function labels and indices from a phrase label: NP-SBJ-1 becomes NP."""
    return label if label[0] == "-" else _FUNCTIONS.sub("", label)


def escape_word(word: str) -> str:
    """Replace parentheses, which would be ambiguous in a printed tree."""
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def argsort_brackets(brackets: Sequence[Bracket]) -> list[int]:
    """Return indices that put children before parents; the sort is stable within a span."""
    keys = [(end, -start) for _, start, end in brackets]
    return sorted(range(len(keys)), key=keys.__getitem__)
