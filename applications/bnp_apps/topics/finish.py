"""Summarise the chains, and write the topics and the training documents' proportions."""

from pathlib import Path
from typing import Any

import numpy as np

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.serialization import write_arrays
from bnp_apps.common.results import Fit
from bnp_apps.common.timing import time_stage
from bnp_apps.topics.apply import write_proportions, write_themes
from bnp_apps.topics.records import Collection, TopicModel
from bnp_core.arrays import Floats, Ints
from bnp_core.models.hdp_topics.coherence import find_largest
from bnp_core.models.hdp_topics.definition import TopicDefinition

_EXEMPLAR_COUNT, _TOP_WORD_COUNT = 3, 12


def finish_fit(fit: Fit[Collection, Any, Any], directory: Path) -> TopicModel:
    summary = TopicDefinition().summarize_chains(fit.data.corpus, fit.chains)
    write_proportions(directory, fit.data.records, summary.proportions)
    write_themes(directory, fit.data.records, summary.theme_probabilities)
    exemplars = find_exemplars(summary.proportions)
    return TopicModel(fit.data.encoding, summary.topics, exemplars, summary.overview)


@time_stage("write")
def export_model(model: TopicModel, directory: Path) -> None:
    topics, vocabulary = model.topics, np.array(model.encoding.vocabulary)
    arrays = {"word_probabilities": topics.word_probabilities, "weights": topics.weights}
    write_arrays(directory / "topics.npz", {**arrays, "vocabulary": vocabulary})
    words = list_top_words(topics.word_probabilities, model.encoding.vocabulary)
    columns: dict[str, Any] = {"topic": range(len(words)), "weight": topics.weights, "words": words}
    if model.overview:
        themes = model.overview.themes
        columns["theme"] = themes.topic_shares.argmax(axis=0)
        columns["npmi"] = model.overview.topic_coherences
        words = list_top_words(themes.compute_word_scores(), model.encoding.vocabulary)
        write_table(
            directory / "themes.csv",
            {"theme": range(len(words)), "weight": themes.weights, "words": words},
        )
    write_table(directory / "topics.csv", columns)


def find_exemplars(proportions: Floats) -> Ints:
    return find_largest(proportions.T, _EXEMPLAR_COUNT)


def list_top_words(scores: Floats, vocabulary: list[str]) -> list[str]:
    """For each row of `scores`, its words of highest positive score, joined by spaces."""
    top_ids = find_largest(scores, _TOP_WORD_COUNT)
    return [
        " ".join(vocabulary[word] for word in ids if row[word] > 0)
        for ids, row in zip(top_ids, scores)
    ]
