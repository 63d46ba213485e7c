"""Conversion between `nltk.Tree` and the flat `Tree`."""

import re

import nltk

from bnp_core.models.hdp_pcfg.trees import (
    NON_TEXT_LABELS,
    ROOT,
    Bracket,
    Tree,
    escape_word,
    is_outer_label,
    strip_function_labels,
    strip_tag_index,
)

_TOKEN = re.compile(r"[^ \t\r\n]+")


def validate_token(token: object) -> str:
    """Return the escaped word or label, which must be text without spaces."""
    if not isinstance(token, str) or not _TOKEN.fullmatch(token):
        raise ValueError(f"Words and labels must be strings without spaces; got {token!r}.")
    return escape_word(token)


def from_nltk(root: nltk.Tree) -> Tree:
    """Flatten `root`, dropping empty elements, function labels and indices."""
    if not isinstance(root, nltk.Tree):
        raise TypeError(f"Expected an nltk.Tree; got {type(root).__name__}.")
    words, tags, brackets = tree = Tree([], [], [])
    # A phrase is pushed twice: `start` is None on entry, and its first word's index on exit.
    stack: list[tuple[nltk.Tree, int, int | None]] = [(root, 1, None)]
    while stack:
        node, depth, start = stack.pop()
        if (label := node.label() and validate_token(node.label())) in NON_TEXT_LABELS:
            continue
        if start is not None:
            if len(words) > start and not is_outer_label(label, depth):
                brackets.append(Bracket(strip_function_labels(label), start, len(words)))
        elif all(isinstance(child, nltk.Tree) for child in node):
            stack.append((node, depth, len(words)))
            stack += [(child, depth + 1, None) for child in reversed(node)]
        elif len(node) == 1:
            words.append(validate_token(node[0]))
            tags.append(strip_tag_index(label))
        else:
            raise ValueError(f"Each word must be the only child of its tag; got {node!r:.80}.")
    return tree


def to_nltk(tree: Tree) -> nltk.Tree:
    """Return `tree` as an `nltk.Tree` under ROOT."""
    # Each position holds the widest finished subtree that starts there, if any.
    subtrees = [nltk.Tree(tag, [word]) for tag, word in zip(tree.tags, tree.words)]
    for label, start, end in tree.brackets:
        phrase = nltk.Tree(label, [child for child in subtrees[start:end] if child is not None])
        subtrees[start:end] = [phrase, *[None] * (end - start - 1)]
    return nltk.Tree(ROOT, [child for child in subtrees if child is not None])
