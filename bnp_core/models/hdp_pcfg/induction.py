"""Grammar induction with the same model, from unlabelled trees or from word sequences.

These recover small synthetic grammars. They do not learn useful grammars of real languages.
"""

from collections.abc import Sequence

import numpy as np

from bnp_core.inference.chains import Schedule
from bnp_core.inference.chart import build_chart_grammar, build_pruned_forest
from bnp_core.inference.forest import LEAF, concatenate_forests
from bnp_core.models.hdp_pcfg.definition import (
    binarize_treebank,
    build_grammar_sampler,
    fit_grammar,
)
from bnp_core.models.hdp_pcfg.expectations import Batch
from bnp_core.models.hdp_pcfg.grammar import Grammar
from bnp_core.models.hdp_pcfg.layout import GrammarStructure, build_structure
from bnp_core.models.hdp_pcfg.mean_field import MeanField
from bnp_core.models.hdp_pcfg.treebank import encode_trees
from bnp_core.models.hdp_pcfg.trees import Bracket, Tree, escape_word

PHRASE, TAG = "P", "T"
_MAX_SENTENCE_LENGTH = 20
_SENTENCES_PER_BATCH = 200
# Mean-field is slow to empty a subsymbol that duplicates another.
_GIBBS_SCHEDULE, _MEAN_FIELD_SCHEDULE = Schedule(30, 30), Schedule(30, 1501, thin=1500)


def induce_from_trees(
    trees: Sequence[Tree], truncation: int = 20, seed: int = 0
) -> tuple[GrammarStructure, Grammar]:
    """Gibbs sampling, given only the trees' shapes."""
    treebank = binarize_treebank(list(map(_remove_labels, trees)))
    sampler = build_grammar_sampler(treebank, truncation, "gibbs")
    return treebank.structure, fit_grammar(sampler, _GIBBS_SCHEDULE, seed)


def induce_from_sentences(
    sentences: Sequence[Sequence[str]], truncation: int = 8, seed: int = 0
) -> tuple[GrammarStructure, Grammar]:
    """Mean-field inference over every binary tree of each sentence."""
    structure, batches = _build_sentence_batches(sentences)
    learner = MeanField(structure, batches, truncation)
    return structure, fit_grammar(learner, _MEAN_FIELD_SCHEDULE, seed)


def _remove_labels(tree: Tree) -> Tree:
    """Its shape alone: one label for all phrases, and one for all tags."""
    spans = dict.fromkeys(Bracket(PHRASE, start, end) for _, start, end in tree.brackets)
    return Tree(tree.words, [TAG] * len(tree.words), list(spans))


def _build_sentence_batches(
    sentences: Sequence[Sequence[str]],
) -> tuple[GrammarStructure, list[Batch]]:
    """A backbone that allows every binary tree, and the forests of them all."""
    if (length := max(map(len, sentences))) > _MAX_SENTENCE_LENGTH:
        raise ValueError(f"sentences must have at most {_MAX_SENTENCE_LENGTH} words; got {length}")
    rng = np.random.default_rng(0)
    backbone, _ = encode_trees([_draw_random_tree(list(words), rng) for words in sentences])
    num_rules = len(backbone.rules)
    chart = build_chart_grammar(
        backbone.rules, np.full(num_rules, 0.25), backbone.num_phrases, len(backbone.labels)
    )
    lengths = {len(words) for words in sentences}
    forests = {size: build_pruned_forest(chart, np.ones((size, 1)), 0.0) for size in lengths}
    # With one tag, a word's index is also its entry index.
    outcomes = {word: num_rules + word_id for word_id, word in enumerate(backbone.words)}
    batches = []
    for batch_start in range(0, len(sentences), _SENTENCES_PER_BATCH):
        batch_forests, edge_outcomes = [], []
        for words in sentences[batch_start : batch_start + _SENTENCES_PER_BATCH]:
            forest = forests[len(words)]
            assert forest is not None  # the random tree of these words is among them
            starts = np.repeat(forest.start, np.diff(forest.first_edge))
            emitted = np.array([outcomes[escape_word(word)] for word in words], np.int32)[starts]
            batch_forests.append(forest)
            edge_outcomes.append(np.where(forest.rule == LEAF, emitted, forest.rule))
        batches.append(Batch(*concatenate_forests(batch_forests), np.concatenate(edge_outcomes)))
    return build_structure(backbone), batches


def _draw_random_tree(words: list[str], rng: np.random.Generator) -> Tree:
    edges, brackets = list(range(len(words) + 1)), []
    while len(edges) > 2:
        split = int(rng.integers(1, len(edges) - 1))
        del edges[split]
        brackets.append(Bracket(PHRASE, edges[split - 1], edges[split]))
    brackets.sort(key=lambda bracket: (bracket.end, -bracket.start))
    return Tree(words, [TAG] * len(words), brackets)
