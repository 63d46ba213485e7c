"""Labelled brackets, scored as EVALB scores them under COLLINS.prm.

Where the two trees disagree on whether a word is punctuation, EVALB drops the sentence. Here the
reference's tag decides, so every sentence counts.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bnp_core.models.hdp_pcfg.trees import Bracket, Tree

_PUNCTUATION = {",", ":", "``", "''", "."}
_DELETED_LABELS = {"TOP", "ROOT", *_PUNCTUATION}
_EQUIVALENT_LABELS = {"PRT": "ADVP"}
_LENGTH_BINS = 6


class Score(NamedTuple):
    """Counts of brackets and of words other than punctuation. The properties are percentages."""

    matched: int = 0
    reference: int = 0
    hypothesis: int = 0
    correct_tags: int = 0
    words: int = 0

    @property
    def precision(self) -> float:
        return 100 * self.matched / max(self.hypothesis, 1)

    @property
    def recall(self) -> float:
        return 100 * self.matched / max(self.reference, 1)

    @property
    def f1(self) -> float:
        return 200 * self.matched / max(self.reference + self.hypothesis, 1)

    @property
    def tagging(self) -> float:
        return 100 * self.correct_tags / max(self.words, 1)

    def to_metrics(self) -> dict[str, float]:
        """Return the percentages, under their keys in metrics.json."""
        return {key: getattr(self, key) for key in ("f1", "precision", "recall", "tagging")}


def _normalize_brackets(tree: Tree, reference: Tree) -> list[Bracket | None]:
    """Return each bracket as it is compared, or None if it is ignored."""
    word_offsets = [0, *accumulate(tag not in _PUNCTUATION for tag in reference.tags)]
    return [
        Bracket(_EQUIVALENT_LABELS.get(label, label), word_offsets[start], word_offsets[end])
        if word_offsets[start] < word_offsets[end] and label not in _DELETED_LABELS
        else None
        for label, start, end in tree.brackets
    ]


def find_unmatched(tree: Tree, other: Tree, reference: Tree) -> list[bool]:
    """Flag the scored brackets of `tree` that `other` lacks. One of the two is `reference`."""
    remaining, is_unmatched = _count_brackets(other, reference), []
    for bracket in _normalize_brackets(tree, reference):
        if bracket:
            remaining[bracket] -= 1
        is_unmatched.append(bracket is not None and remaining[bracket] < 0)
    return is_unmatched


def _count_brackets(tree: Tree, reference: Tree) -> Counter[Bracket]:
    return Counter(filter(None, _normalize_brackets(tree, reference)))


def score_tree(tree: Tree, reference: Tree) -> Score:
    """Score one tree against its reference."""
    actual, expected = _count_brackets(tree, reference), _count_brackets(reference, reference)
    tag_pairs = zip(tree.tags, reference.tags)
    tags = [tag == true_tag for tag, true_tag in tag_pairs if true_tag not in _PUNCTUATION]
    word_count = sum(tag not in _PUNCTUATION for tag in reference.tags)
    matched_count = (actual & expected).total()
    return Score(matched_count, expected.total(), actual.total(), sum(tags), word_count)


def pool_scores(scores: Iterable[Score]) -> Score:
    """Sum the counts of `scores`."""
    return Score(*map(sum, zip(*scores)))


def score_trees(trees: Sequence[Tree], references: Sequence[Tree]) -> Score:
    """Pool the scores of aligned trees."""
    return pool_scores(score_tree(*pair) for pair in zip(trees, references, strict=True))


def score_by_label(trees: Sequence[Tree], references: Sequence[Tree]) -> dict[str, Score]:
    """Score each label, by descending reference count."""
    matched, expected, actual = Counter[str](), Counter[str](), Counter[str]()
    for tree, reference in zip(trees, references, strict=True):
        tree_counts = _count_brackets(tree, reference)
        reference_counts = _count_brackets(reference, reference)
        for counter, brackets in (
            (matched, tree_counts & reference_counts),
            (expected, reference_counts),
            (actual, tree_counts),
        ):
            counter.update(bracket.label for bracket in brackets.elements())
    return {
        label: Score(matched[label], count, actual[label])
        for label, count in expected.most_common()
    }


def compute_f1_breakdown(
    trees: Sequence[Tree], references: Sequence[Tree]
) -> dict[str, dict[str, float]]:
    """Return F1 by label, and by length in bins of about equally many sentences."""
    scores = np.array(list(map(score_tree, trees, references)))
    lengths = [len(reference.words) for reference in references]
    levels = np.linspace(0, 1, _LENGTH_BINS + 1)[1:]
    limits = np.unique(np.quantile(lengths, levels, method="lower"))
    bins, by_label = np.searchsorted(limits, lengths), score_by_label(trees, references)
    by_length = {
        f"{low}–{high}" if low < high else str(high): pool_scores(scores[bins == index].tolist()).f1
        for index, (low, high) in enumerate(zip([min(lengths), *(limits + 1)], limits))
    }
    return {
        "f1_by_label": {label: score.f1 for label, score in by_label.items()},
        "f1_by_length": by_length,
    }
