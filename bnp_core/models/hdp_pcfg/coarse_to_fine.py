"""Coarse-to-fine posteriors of a sentence's edges, under the grammars of one binarization.

The unrefined grammar prunes the chart to a forest. A small refined grammar prunes that, then the
first full one, and the others rescore what is left.
"""

from collections import Counter
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.inference.chart import build_chart_grammar, build_pruned_forest
from bnp_core.inference.forest import NO_CHILD, Forest, find_leaf_items, prune_forest
from bnp_core.inference.inside_outside import run_inside_outside
from bnp_core.models.hdp_pcfg.grammar import GrammarSet, RefinedGrammar, build_refined_grammar
from bnp_core.models.hdp_pcfg.layout import list_spelling_classes
from bnp_core.models.hdp_pcfg.spelling import WORD_CACHE_SIZE, Tagger

# Minimum edge posterior at each pruning stage. A restricted chart has been pruned already.
_CHART_THRESHOLD, _RESTRICTED_CHART_THRESHOLD = 1e-5, 3e-5
_COARSE_THRESHOLD, _FINE_THRESHOLD = 3e-4, 4e-3
# The span network sharpens the posteriors, so the first two thresholds are this much higher.
_NETWORK_STRICTNESS = 2.0
MIN_POSTERIOR = 1e-4
# Rarer pairs of children are smoothed over. A product tolerates a higher threshold.
_MIN_PAIR_SINGLE, _MIN_PAIR_PRODUCT, _MIN_PAIR_COARSE = 0.1, 0.4, 8.0
_ROOT_ITEM = np.zeros(1, np.int64)


class ScoredForest(NamedTuple):
    """A sentence's pruned forest under one binarization, with left-to-right spans."""

    forest: Forest
    # Grammars × edges.
    posteriors: Floats
    # For each bracket that an edge makes: the edge, and the bracket's id in the sentence.
    edges: Ints
    brackets: Ints


class CoarseToFine:
    """The passes for one binarization. `label_ids` is shared between instances, and extended."""

    def __init__(
        self, grammar_set: GrammarSet, tagger: Tagger, label_ids: dict[tuple[str, int], int]
    ):
        self.structure, self.tagger, self.label_ids = grammar_set.structure, tagger, label_ids
        self.backbone = backbone = grammar_set.structure.backbone
        layout = grammar_set.structure.layout
        probabilities = backbone.outcome_probabilities[: len(backbone.rules)]
        self.chart = build_chart_grammar(
            backbone.rules, probabilities, backbone.num_phrases, len(backbone.labels)
        )
        min_pair_count = _MIN_PAIR_SINGLE if len(grammar_set.grammars) == 1 else _MIN_PAIR_PRODUCT
        refine = partial(build_refined_grammar, backbone, layout)
        self.grammars = [refine(grammar, min_pair_count) for grammar in grammar_set.grammars]
        self.pruning = grammar_set.pruning and refine(grammar_set.pruning, _MIN_PAIR_COARSE)
        self.rule_labels = self._index_bracket_labels()
        # For each spelling class, each tag's row of the emissions.
        first_default_row = len(layout.symbol) + len(layout.group_symbol) + backbone.num_phrases
        self.class_rows = {"": first_default_row + np.arange(backbone.num_tags)}
        default_rows = self.class_rows[""].copy()
        for group, name in enumerate(grammar_set.structure.group_classes):
            if name is not None:
                tag = layout.group_symbol[group] - backbone.num_phrases
                rows = self.class_rows.setdefault(name, default_rows.copy())
                rows[tag] = len(layout.symbol) + group
        self.get_emission_rows = lru_cache(WORD_CACHE_SIZE)(self._find_emission_rows)

    def _index_bracket_labels(self) -> Ints:
        """Return rules × the label ids that they emit, bottom-up, padded with -1.

        A label that repeats over one span gets a new id each time.
        """
        backbone, rule_labels = self.backbone, []
        for rule, (parent, left, right) in enumerate(backbone.rules.tolist()):
            has_phrase_child = right == NO_CHILD and left < backbone.num_phrases
            occurrences, label_ids = Counter([backbone.labels[left]] * has_phrase_child), []
            parent_labels = [backbone.labels[parent]] if 0 < parent < backbone.num_phrases else []
            for label in backbone.get_chain_labels(rule) + parent_labels:
                key = label, occurrences[label]
                label_ids.append(self.label_ids.setdefault(key, len(self.label_ids)))
                occurrences[label] += 1
            rule_labels.append(label_ids)
        table = np.full((len(rule_labels) + 2, max(map(len, rule_labels))), -1)
        for row, label_ids in zip(table, rule_labels):
            row[: len(label_ids)] = label_ids
        return table

    def _find_emission_rows(self, word: str) -> Ints:
        name = next(name for name in list_spelling_classes(word) if name in self.class_rows)
        rows, entries = self.class_rows[name].copy(), self.tagger.find_entries(word)
        for entry in range(entries.start, entries.stop):
            rows[self.tagger.entry_tags[entry]] = len(self.backbone.rules) + entry
        return rows

    def score_forest(
        self,
        words: list[str],
        tag_scores: Floats,
        allowed: Bools | None,
        span_scores: Floats | None,
    ) -> ScoredForest | None:
        """Return None if the words have no tree. `allowed[start, end]` restricts the spans.

        `span_scores[start, end - 1, label_id]` is a log factor for each bracket.
        """
        scores, threshold = tag_scores, _CHART_THRESHOLD
        if self.structure.mirrored:
            scores, allowed = scores[::-1], None if allowed is None else allowed[::-1, ::-1].T
            threshold = _CHART_THRESHOLD if allowed is None else _RESTRICTED_CHART_THRESHOLD
        strictness = 1.0 if span_scores is None else _NETWORK_STRICTNESS
        forest = build_pruned_forest(self.chart, scores, strictness * threshold, allowed)
        if forest is None:
            return None
        if self.structure.mirrored:
            forest = forest._replace(start=len(words) - forest.end, end=len(words) - forest.start)
        rows = np.array([self.get_emission_rows(word) for word in words])
        log_weights = np.zeros(len(forest.rule))
        if span_scores is not None:
            _add_span_scores(forest, self.rule_labels, span_scores, log_weights)

        def compute_posteriors(forest: Forest, grammars: list[RefinedGrammar]) -> list[Floats]:
            leaves = find_leaf_items(forest)
            cells = forest.start[leaves], forest.symbol[leaves] - self.backbone.num_phrases
            scores, leaf_rows = tag_scores[cells].astype(np.float32)[:, None], rows[cells]
            options = _ROOT_ITEM, MIN_POSTERIOR, log_weights
            return [
                run_inside_outside(
                    forest, rules, emissions[leaf_rows] * scores, *options
                ).posteriors
                for rules, emissions in grammars
            ]

        if self.pruning:
            (coarse,) = compute_posteriors(forest, [self.pruning])
            forest, kept = prune_forest(forest, coarse, strictness * _COARSE_THRESHOLD)
            log_weights = log_weights[kept]
        (fine,) = compute_posteriors(forest, self.grammars[:1])
        forest, kept = prune_forest(forest, fine, _FINE_THRESHOLD)
        log_weights = log_weights[kept]
        posteriors = np.array([fine[kept], *compute_posteriors(forest, self.grammars[1:])])
        label_ids = self.rule_labels[forest.rule]
        edges, levels = np.nonzero(label_ids >= 0)
        items = np.searchsorted(forest.first_edge, edges, "right") - 1
        spans = forest.start[items].astype(np.int64) * len(words) + forest.end[items] - 1
        bracket_ids = spans * len(self.label_ids) + label_ids[edges, levels]
        return ScoredForest(forest, posteriors, edges, bracket_ids)


@kernel
def _add_span_scores(
    forest: Forest, rule_labels: Ints, scores: Floats, log_weights: Floats
) -> None:
    for item in range(len(forest.symbol)):
        for edge in range(forest.first_edge[item], forest.first_edge[item + 1]):
            for label_id in rule_labels[forest.rule[edge]]:
                if label_id >= 0:
                    log_weights[edge] += scores[forest.start[item], forest.end[item] - 1, label_id]
