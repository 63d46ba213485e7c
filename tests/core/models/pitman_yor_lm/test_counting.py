"""Words, n-grams and Kneser-Ney against their reference implementations."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnp_core.models.pitman_yor_lm import franchise, vocabulary
from bnp_core.models.pitman_yor_lm.backoff import score_tokens
from bnp_core.models.pitman_yor_lm.corpus import build_corpus, split_corpus
from bnp_core.models.pitman_yor_lm.counting import count_ngrams
from bnp_core.models.pitman_yor_lm.kneser_ney import build_kneser_ney, fit_discounts
from bnp_core.models.pitman_yor_lm.language_model import LanguageModel
from bnp_core.models.pitman_yor_lm.ngrams import find_suffixes
from bnp_core.models.pitman_yor_lm.sampler import LanguageModelSampler, Parameters
from bnp_core.models.pitman_yor_lm.smoothing import PosteriorMean, build_smoothed_layers
from bnp_core.models.pitman_yor_lm.vocabulary import END, MISSING, START, UNKNOWN, Vocabulary
from harness.lm_reference import KneserNey, list_ngrams, read_addresses

TRAIN = "\n".join(read_addresses("train", "196[12]*"))


@given(st.text(st.sampled_from("ab \t\n\v\r") | st.characters(codec="utf-8"), max_size=300))
def test_words_end_at_ascii_white_space(text):
    words = Vocabulary()
    tokens = words.encode(text, grow=True)
    lines = text.removesuffix("\n").split("\n") if text else []
    expected = [word for line in lines for word in (b"<s>", *line.encode().split(), b"</s>")]
    assert [words.words[token].encode() for token in tokens] == expected
    assert np.array_equal(Vocabulary(words.words).encode(text), tokens)


def test_chunks_and_growth_change_nothing(monkeypatch):
    expected = Vocabulary().encode(TRAIN, grow=True)
    monkeypatch.setattr(vocabulary, "_CHUNK_SIZE", 100)
    for threads in (1, 3):
        words = Vocabulary()
        assert np.array_equal(words.encode(TRAIN, True, threads), expected)
        assert np.array_equal(words.encode("<s> " + TRAIN, threads=threads), expected)
        assert words.skipped_markers == 1


def test_words_that_start_alike_stay_apart():
    words = [
        "a" * length + end for length in (*range(20), 126, 127, 300) for end in ("", "\0", "b")
    ][1:]
    expected = [START, *range(3, 3 + len(words)), *range(3, 3 + len(words)), END]
    assert Vocabulary().encode(" ".join(words * 2), grow=True).tolist() == expected


def test_markers_in_the_text():
    words = Vocabulary()
    assert words.encode("<s> <unk> new </s>").tolist() == [START, UNKNOWN, MISSING, END]
    assert words.skipped_markers == 2


@given(st.lists(st.lists(st.sampled_from([0, 3, 4, 6]), max_size=9), min_size=1), st.integers(1, 6))
def test_counts_match_a_counter(sentences, order):
    lines = [(START, *words, END) for words in sentences]
    trie = count_ngrams(np.concatenate(lines).astype(np.int32), 7, order)
    levels = [counts.level for counts in trie]
    ngrams = list_ngrams(levels)
    for depth, (counts, suffixes) in enumerate(zip(trie, find_suffixes(levels))):
        seen = Counter(
            line[first : first + depth + 1] for line in lines for first in range(len(line) - depth)
        )
        del seen[(START,)]
        assert Counter(dict(zip(ngrams[depth], counts.occurrences))) == seen
        assert ngrams[depth] == sorted(ngrams[depth])
        assert np.array_equal(suffixes, counts.suffixes)
        if depth:
            assert [ngrams[depth - 1][row] for row in suffixes] == [
                ngram[1:] for ngram in ngrams[depth]
            ]


def test_dispersion_separates_a_burst_from_scattered_occurrences():
    corpus = build_corpus(["burst burst burst\n" + ("spread " + "x " * 5000 + "\n") * 3])
    dispersion = count_ngrams(corpus.tokens, len(corpus.words), 1)[0].dispersion
    assert dispersion[corpus.words.index("burst")].tolist() == [1, 0]
    assert dispersion[corpus.words.index("spread")].tolist() == [241, 85]


def assert_scores_match(corpus, layers, reference):
    lines = read_addresses("test", "1967*")[:80]
    scores = LanguageModel(corpus.words, layers, False, None).score_text("\n".join([*lines, ""]))
    actual = scores.sum_by_sentence(scores.log10_probabilities)
    assert actual == pytest.approx([reference.score_line(line) for line in lines], rel=1e-5)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_modified_kneser_ney(order):
    corpus = build_corpus([TRAIN])
    trie = count_ngrams(corpus.tokens, len(corpus.words), order)
    layers = build_smoothed_layers(trie, build_kneser_ney(trie))
    assert_scores_match(corpus, layers, KneserNey(TRAIN.splitlines(), order))


def test_kneser_ney_is_the_limit_of_one_table_for_each_dish(monkeypatch):
    corpus, discounts = build_corpus([TRAIN]), [0.6, 0.8, 0.9]
    trie = count_ngrams(corpus.tokens, len(corpus.words), 3)
    sampler = LanguageModelSampler(trie, Parameters(np.array(discounts), *np.zeros((2, 3)) + 1e-9))
    monkeypatch.setattr(franchise, "seat_customers", franchise.seat_customers.py_func)
    # Every customer takes the first seat on offer.
    monkeypatch.setattr(franchise, "_draw_uniform", lambda draw: 0.0)
    state = sampler.start(np.random.default_rng(0))
    assert (state.seats.dishes[:, franchise.TABLES] == 1).all()
    layers = build_smoothed_layers(
        trie, PosteriorMean.from_totals(trie, [sampler.keep(state, None)])
    )
    assert_scores_match(corpus, layers, KneserNey(TRAIN.splitlines(), 3, discounts))


def test_selecting_the_contexts_of_a_text_keeps_its_scores():
    corpus = build_corpus([TRAIN])
    trie, held_out = count_ngrams(corpus.tokens[:-900], len(corpus.words), 5), corpus.tokens[-1000:]
    sampler = LanguageModelSampler(trie)
    totals = sampler.keep(sampler.start(np.random.default_rng(0)), None)
    posterior = PosteriorMean.from_totals(trie, [totals])
    selected = posterior.select_contexts(held_out)
    assert len(selected.trie[4].suffixes) < len(trie[4].suffixes) / 20
    expected = score_tokens(build_smoothed_layers(trie, posterior), held_out)
    assert np.array_equal(
        score_tokens(build_smoothed_layers(selected.trie, selected), held_out), expected
    )


def test_tuned_discounts_beat_their_neighbours_on_the_held_out_text():
    corpus = build_corpus([TRAIN])
    trie, held_out = (
        count_ngrams(corpus.tokens[:-4000], len(corpus.words), 3),
        corpus.tokens[-4000:],
    )

    def compute_likelihood(discounts):
        scores = score_tokens(
            build_smoothed_layers(trie, build_kneser_ney(trie, discounts)), held_out
        )
        return scores[trie[0].occurrences[held_out] > 0].sum(dtype=float)

    interpolated, modified = fit_discounts(trie, held_out)
    assert (np.ptp(interpolated, axis=1) == 0).all()
    assert compute_likelihood(modified) > max(
        compute_likelihood(interpolated), compute_likelihood(None)
    )
    for best, steps in (
        (interpolated, np.eye(3)[:, :, None]),
        (modified, np.eye(9).reshape(9, 3, 3)),
    ):
        for step in (*(0.05 * steps), *(-0.05 * steps)):
            moved = best + step
            if (moved > 0).all() and (moved < [1, 2, 3]).all():
                assert compute_likelihood(moved) < compute_likelihood(best) + 0.01


def test_fixed_and_capped_vocabularies():
    text = "b a a c a b d"
    capped = build_corpus([text], max_words=2)
    assert (capped.words[3:], capped.replaced, capped.unknown_is_word) == (["a", "b"], 2, False)
    assert capped.tokens.tolist() == [START, 4, 3, 3, UNKNOWN, 3, 4, UNKNOWN, END]
    fixed = build_corpus([text], fixed=["<s> z d\na"])
    assert (fixed.words[3:], fixed.replaced, fixed.skipped_markers) == (["a", "d", "z"], 3, 0)


def test_no_copy_of_a_held_out_line_is_counted():
    lines = [" ".join(f"w{line}" for _ in range(12)) for line in range(1000)]
    corpus = build_corpus(["\n".join(lines * 3)])
    split = split_corpus(corpus)
    shared = set(split.held_out) & set(split.training)
    # Only the lines that a passage's two ends cut through are on both sides.
    assert len(shared - {START, END}) <= 20 and len(split.held_out) == 1400
    assert len(split.training) > 0.85 * len(corpus.tokens)


def test_lines_that_recur_naturally_are_not_taken_for_copies():
    lines = [" ".join(f"w{line}" for _ in range(12)) for line in range(3000)]
    drawn = np.random.default_rng(0).integers(3000, size=2000)
    split = split_corpus(build_corpus(["\n".join(lines[line] for line in drawn)]))
    assert len(split.training) + len(split.held_out) == 2000 * 14


def test_validation_is_held_out_unless_it_repeats_the_training_text():
    fresh = build_corpus([TRAIN], ["\n".join(read_addresses("test", "1967*"))])
    split = split_corpus(fresh)
    assert split.on_validation
    assert np.array_equal(split.training, fresh.tokens[: -fresh.validation_size])
    assert not split_corpus(build_corpus([TRAIN], [TRAIN])).on_validation
