"""Interpolate and prune existing models."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.inputs import find_inputs
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.lm.loading import open_model
from bnp_apps.lm.read import read_sentences
from bnp_apps.lm.saved_format import Model
from bnp_apps.lm.settings import SUFFIXES, Interpolate, Prune
from bnp_core.arrays import Floats
from bnp_core.models.pitman_yor_lm.interpolation import fit_weights, interpolate_models
from bnp_core.models.pitman_yor_lm.language_model import LanguageModel
from bnp_core.models.pitman_yor_lm.pruning import prune_layers


def combine_models(
    sources: Sequence[Path], settings: Interpolate | Prune, directory: Path
) -> Model:
    """The mixture of the models, pruned to `max_ngrams`. Writes weights.csv to `directory`."""
    if isinstance(settings, Prune):
        model = open_model(sources[0])
    else:
        model = _interpolate_sources(sources, settings, directory)
    if settings.max_ngrams is None:
        return model
    try:
        layers = prune_layers(model.language_model.layers, settings.max_ngrams, None)
    except ValueError as error:
        raise InputError("--set", str(error), "Raise `max_ngrams`.") from None
    return Model(replace(model.language_model, layers=layers), model.tokenization)


def _interpolate_sources(sources: Sequence[Path], settings: Interpolate, directory: Path) -> Model:
    if settings.weights is not None:
        if settings.validation:
            raise InputError("--set", "`weights` and `validation` are both set", "Set only one.")
        if len(settings.weights) != len(sources) or not sum(settings.weights):
            cause = f"weights must be {len(sources)} numbers, not all 0; got {settings.weights}"
            raise InputError("--set", cause, "Give one weight for each model.")
    opened = [*map(open_model, sources)]
    tokenizations = {model.tokenization for model in opened}
    if "characters" in tokenizations and len(tokenizations) > 1:
        source = next(s for s, model in zip(sources, opened) if model.tokenization == "characters")
        raise InputError(source, "it models characters, and another model words", "Leave it out.")
    tokenization = settings.resolve_tokenization(min(tokenizations))  # prose before words
    models = [model.language_model for model in opened]
    weights = _choose_weights(models, tokenization, settings)
    write_table(directory / "weights.csv", {"model": [*map(str, sources)], "weight": weights})
    logging.getLogger("bnp").info("Weights: %s.", ", ".join(f"{value:.4f}" for value in weights))
    used = np.flatnonzero(weights)
    return Model(interpolate_models([models[index] for index in used], weights[used]), tokenization)


def _choose_weights(
    models: Sequence[LanguageModel], tokenization: str, settings: Interpolate
) -> Floats:
    if settings.weights is not None:
        return np.array([weight / sum(settings.weights) for weight in settings.weights])
    if not settings.validation:
        log_note("Neither `weights` nor `validation` is set, so the weights are equal.")
        return np.full(len(models), 1 / len(models))
    files = find_inputs([str(settings.validation)], Path(), SUFFIXES)
    text = "".join(
        read_sentences(file.path, tokenization, settings.encoding).text for file in files
    )
    if not text.strip():
        raise InputError(settings.validation, "it contains no words", "Name a file of text.")
    return fit_weights(models, text)
