"""Open a model wherever one is taken: a directory that `fit` wrote, or an ARPA file."""

from pathlib import Path

from bnp_apps.common.io.saved_model import read_model_files
from bnp_apps.lm.arpa_reader import read_arpa
from bnp_apps.lm.read import SPACE
from bnp_apps.lm.saved_format import Model


def open_model(source: Path) -> Model:
    if source.is_file():
        model = read_arpa(source)
        return Model(model, "characters" if SPACE in model.words else "words")
    saved: Model = read_model_files(source, "lm")[1].model
    return saved
