"""The language model's perplexity beside KenLM's: `python -m benchmarks.accuracy.lm`."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.kenlm_peer import build_lmplz_command, load_kenlm_model, read_corpus_text
from bnp_apps.lm.arpa import write_arpa
from bnp_core.models.pitman_yor_lm.corpus import build_corpus
from bnp_core.models.pitman_yor_lm.counting import count_ngrams
from bnp_core.models.pitman_yor_lm.estimator import PitmanYorLanguageModel
from bnp_core.models.pitman_yor_lm.kneser_ney import build_kneser_ney
from bnp_core.models.pitman_yor_lm.language_model import LanguageModel
from bnp_core.models.pitman_yor_lm.smoothing import build_smoothed_layers

CORPORA = ("ptb", "wikitext2", "brown", "macmorpho_pt")


def compute_kenlm_perplexity(path, text):
    model, lines = load_kenlm_model(path), text.removesuffix("\n").split("\n")
    logs = [log for line in lines for log, _, unknown in model.full_scores(line) if not unknown]
    return 10 ** -np.mean(logs)


def fit_kneser_ney(text):
    corpus = build_corpus([text])
    trie = count_ngrams(corpus.tokens, len(corpus.words), 5)
    return LanguageModel(
        corpus.words,
        build_smoothed_layers(trie, build_kneser_ney(trie)),
        False,
        None,
    )


def report_accuracy(scratch):
    print("corpus, text: lmplz | our Kneser-Ney | ours | ours, scored by KenLM | with the cache")
    text, model_path, peer_path = (
        scratch / name for name in ("all.txt", "ours.arpa", "kenlm.arpa")
    )
    for corpus in CORPORA:
        train, valid, test = (read_corpus_text(corpus, part) for part in ("train", "valid", "test"))
        for name, validation in (("train", ""), ("both", valid)):
            text.write_text(train + validation, "utf-8")
            subprocess.run(build_lmplz_command(text, peer_path), check=True, capture_output=True)
            model = PitmanYorLanguageModel(random_state=0).fit(train, validation=validation)
            write_arpa(model_path, model.model_)
            perplexities = (
                compute_kenlm_perplexity(peer_path, test),
                fit_kneser_ney(train + validation).score_text(test).compute_perplexity(),
                model.perplexity(test),
                compute_kenlm_perplexity(model_path, test),
                model.perplexity(test, cache=True),
            )
            figures = " | ".join(f"{value:.3f}" for value in perplexities)
            gain = 1 - perplexities[2] / perplexities[0]
            print(f"{corpus}, {name}: {figures} ({gain:.1%} below lmplz)")


def report_adaptation():
    """Brown's training genres are non-fiction, and its last ones fiction."""
    general, test = read_corpus_text("brown", "train"), read_corpus_text("brown", "test")
    domain = "\n".join(read_corpus_text("brown", "valid").splitlines()[-3000:]) + "\n"
    base = PitmanYorLanguageModel(random_state=0).fit(general)
    adapted = PitmanYorLanguageModel(random_state=0).fit(domain, general=base)
    pooled = fit_kneser_ney(general + domain).score_text(test).compute_perplexity()
    print(
        f"Brown adapted to {len(domain.split()):,} words: {adapted.perplexity(test):.1f}; "
        f"Kneser-Ney on both texts {pooled:.1f}; unadapted {base.perplexity(test):.1f}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        report_accuracy(Path(directory))
    report_adaptation()
