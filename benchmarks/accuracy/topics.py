"""Perplexity on the Associated Press stories: `python -m benchmarks.accuracy.topics`."""

import time

from bnp_apps.datasets.obtain import obtain
from bnp_apps.topics.read import read_ldac
from bnp_core import HDPTopicModel
from bnp_core.corpus import Corpus
from bnp_core.models.hdp_topics.fold_in import compute_completion_perplexity
from bnp_core.models.hdp_topics.posterior import Topics

WORDS = 10_473


def read_associated_press(part):
    documents = read_ldac(obtain(f"topics/ap.{part}.ldac.gz"), "utf-8")
    return Corpus.from_ids(list(documents.values()), WORDS)


def main():
    """The peers' figures take the better of a prior of 5 and of 20, so those are given too."""
    train, *halves = map(read_associated_press, ("train", "test_observed", "test_scored"))
    HDPTopicModel(burn_in=2, sweeps=1).fit(halves[0].to_counts())  # compiles
    started = time.process_time()
    model = HDPTopicModel(random_state=0).fit(train.to_counts())
    print(f"{len(model.weights_)} topics, {time.process_time() - started:.1f} CPU s")
    for prior in (model.concentration_, 5.0, 20.0):
        topics = Topics(model.word_probabilities_, model.weights_, prior)
        print(f"perplexity {compute_completion_perplexity(topics, *halves):.0f}, prior {prior:.1f}")


if __name__ == "__main__":
    main()
