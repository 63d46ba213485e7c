"""Penn brackets, in the dialects of the common treebanks."""

import re
from collections.abc import Sequence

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

_TRACE = re.compile(r"\*(T|ICH|EXP|RNR|PRO|pro|OP|U|0|\?)\*(-\d+)?|\*-\d+")


def parse_tokens(tokens: Sequence[str]) -> Tree:
    """The tree of one balanced run of "(", ")", labels and words; it may be left with no words.

    Traces, indices, function labels, lemmas and markup nodes are dropped.
    """
    tokens, is_corpus_search = _remove_identifier(tokens)
    words, tags, brackets = tree = Tree([], [], [])
    # These describe the innermost open bracket, and `stack` holds the enclosing ones.
    start, label, word, has_lemma, has_children = 0, "", "", False, False
    stack: list[tuple[int, str, str]] = []
    with_lemmas: list[str] = []
    previous = ""
    for token in tokens:
        if token == "(":
            stack.append((start, label, word))
            start, label, word, has_lemma, has_children = len(words), "", "", False, False
        elif token == ")":
            if label in NON_TEXT_LABELS:
                _truncate_tree(tree, start)
            elif word and has_children:
                raise ValueError(f"the word {word[:40]!r} has no tag of its own")
            elif label and not (word or has_children or is_outer_label(label, len(stack))):
                raise ValueError(f"({label[:40]}) has no word or no tag")
            elif word and not _is_empty_element(label, word, is_corpus_search):
                if has_lemma:
                    with_lemmas.append(word)
                words.append(word)
                tags.append(strip_tag_index(label))
            elif len(words) > start and not is_outer_label(label, len(stack)):
                brackets.append(Bracket(strip_function_labels(label), start, len(words)))
            (start, label, word), has_children = stack.pop(), True
        elif previous == "(":
            label = token
        elif word:
            has_lemma = True
        else:
            word = token
        previous = token
    # A treebank with lemmas gives them to most words; otherwise these are words that lack tags.
    if 0 < 2 * len(with_lemmas) <= len(tree.words):
        raise ValueError(f"the word {with_lemmas[0][:40]!r} has no tag of its own")
    return tree


def _remove_identifier(tokens: Sequence[str]) -> tuple[Sequence[str], bool]:
    """Remove CorpusSearch's (ID name) node. Returns the tokens, and whether it was present."""
    is_outer = tokens[1] == "(" or is_outer_label(tokens[1], 1)
    for index in (max(len(tokens) - 5, 1), 1 if tokens[1] == "(" else 2):
        match = re.fullmatch(r"\( ID ([^()]+) \)", " ".join(tokens[index : index + 4]))
        # Under a real phrase, ID could be a part of speech; a name holds a number.
        if match and (is_outer or re.search(r"\d", match[1])):
            return [*tokens[:index], *tokens[index + 4 :]], True
    return tokens, False


def _truncate_tree(tree: Tree, size: int) -> None:
    del tree.words[size:], tree.tags[size:]
    while tree.brackets and tree.brackets[-1].start >= size:
        tree.brackets.pop()


def _is_empty_element(label: str, word: str, is_corpus_search: bool) -> bool:
    """Some projects write these with no -NONE- tag: (NP-SBJ *pro*), (CONJ *), (C 0)."""
    if word[0] == "*":
        return is_corpus_search or label.startswith("NP-") or bool(_TRACE.fullmatch(word))
    return word == "0" and is_corpus_search and not label.startswith(("NUM", "CD"))


def format_tree(tree: Tree) -> str:
    """Format `tree` on one line, under an outer ROOT."""
    pieces = [f"({tag} {escape_word(word)})" for tag, word in zip(tree.tags, tree.words)]
    for label, start, end in tree.brackets:
        pieces[start] = f"({label} {pieces[start]}"
        pieces[end - 1] += ")"
    return f"({ROOT} {' '.join(pieces)})"
