"""The span network's gradients, its span sampling, and its use by the parser."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax

from bnp_apps.parsing.evalb import score_trees
from bnp_core.models.hdp_pcfg import span_training
from bnp_core.models.hdp_pcfg.estimator import HDPPCFGParser
from bnp_core.models.hdp_pcfg.nltk_trees import to_nltk
from bnp_core.models.hdp_pcfg.parser import Parser
from bnp_core.models.hdp_pcfg.treebank import encode_trees
from core.models.hdp_pcfg.reference_implementation import read_bundled

TREES, LABELS = read_bundled("sinica.train")[20:26], ["NP", "VP"]
BACKBONE = encode_trees(TREES)[0]
BATCH = span_training.concatenate_batches(span_training.encode_sentences(TREES, BACKBONE, LABELS))


def compute_loss(network, states):
    """The loss over every span, one sentence at a time, through the parser's forward pass."""
    loss, offset = 0.0, 0
    for tree in TREES:
        words = slice(offset, offset := offset + len(tree.words))
        tag_logits, logits = network.compute_logits(states[words])
        loss -= log_softmax(tag_logits.astype(float), axis=1)[
            range(len(logits)), BATCH.tags[words]
        ].sum()
        cells = {(start, end - 1, 0) for _, start, end in tree.brackets}
        for label, start, end in tree.brackets:
            cells.add((start, end - 1, 2 + LABELS.index(label) if label in LABELS else 1))
        loss += np.logaddexp(0, logits.astype(float)).sum() - sum(
            float(logits[cell]) for cell in cells
        )
    return loss


def test_gradients_match_finite_differences(monkeypatch):
    monkeypatch.setattr(span_training, "_DROPOUT", 0.0)
    monkeypatch.setattr(span_training, "_SAMPLED_LENGTH", 1e3)
    rng = np.random.default_rng(0)
    network = span_training.initialize_network(rng, [], LABELS, BACKBONE.num_tags)
    states = rng.standard_normal((len(BATCH.words), network.embeddings.weights.shape[1]), "f")
    spans = span_training.draw_spans(rng, BATCH, 4)
    gradients, state_errors = span_training.compute_gradients(rng, network, BATCH, spans, states)
    arrays = [*span_training.list_parameters(network), states]
    for array, gradient in zip(arrays, [*gradients, state_errors], strict=True):
        step, losses = 2e-3 * gradient / np.linalg.norm(gradient), []
        for multiple in (1, -2, 1):
            array += multiple * step
            losses.append(compute_loss(network, states))
        assert (losses[0] - losses[1]) / 4e-3 == pytest.approx(np.linalg.norm(gradient), rel=0.02)


def test_the_weights_of_sampled_spans_are_unbiased():
    rng = np.random.default_rng(0)
    totals = [span_training.draw_spans(rng, BATCH, 4).weights.sum() for _ in range(300)]
    assert np.mean(totals) == pytest.approx((BATCH.words_after + 1).sum(), rel=0.02)


def test_the_network_improves_a_weak_grammar(monkeypatch):
    monkeypatch.setattr("bnp_core.models.hdp_pcfg.definition._MIN_NETWORK_WORDS", 0)
    trees, references = (
        list(map(to_nltk, read_bundled("sinica.train"))),
        read_bundled("sinica.test"),
    )
    model = HDPPCFGParser(1, chains=1, burn_in=0, sweeps=1, random_state=0).fit(trees).model_
    scores = []
    for candidate in (replace(model, network=None), model):
        parses = Parser(candidate).parse_sentences([tree.words for tree in references])
        scores.append(score_trees([parse.tree for parse in parses], references).f1)
    assert scores[1] > scores[0] + 1
