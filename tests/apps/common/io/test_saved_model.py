import json
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnp_apps.common.io.saved_model import SavedModel, read_model_files, write_model_files
from bnp_apps.common.io.serialization import (
    deserialize_value,
    load_work_file,
    map_fields,
    save_work_file,
    serialize_value,
)
from bnp_apps.common.messages import InputError
from bnp_apps.lm.pipeline import PIPELINE
from bnp_core.arrays import Floats
from bnp_core.processes.dirichlet import GammaPrior

KEYS = st.sampled_from(["a", "$array", "$class", "$dict", "$tuple", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner),
    max_leaves=10,
)


@given(VALUES)
def test_stored_values_come_back_equal(value):
    assert deserialize_value(json.loads(json.dumps(serialize_value(value, {}, None))), {}) == value


def test_work_files_keep_our_records_and_build_no_other_class(tmp_path):
    save_work_file(tmp_path / "w.npz", [GammaPrior(1.0, 2.0), np.arange(3, dtype=np.int32)])
    prior, array = load_work_file(tmp_path / "w.npz")
    assert (prior.rate, array.dtype, array.tolist()) == (2.0, np.int32, [0, 1, 2])
    with pytest.raises(TypeError, match="not a record"):
        deserialize_value({"$class": "pathlib:Path", "fields": {}}, {})


@dataclass
class Model:
    priors: dict[str, list[GammaPrior]]
    weights: Floats | None
    shape: tuple[int, ...]


MODEL = Model({"$word": [GammaPrior(1.0, 2.0)]}, np.ones(1), (2, 3))


@pytest.fixture(autouse=True)
def saved_fields(monkeypatch):
    fields = {Model: map_fields("priors weights shape"), GammaPrior: map_fields("shape", b="rate")}
    monkeypatch.setattr(type(PIPELINE), "model_type", (Model, fields))
    return fields


def test_an_unmapped_field_cannot_be_saved(tmp_path, saved_fields):
    del saved_fields[Model]["weights"]
    with pytest.raises(TypeError, match="saved fields of Model"):
        write_model_files(tmp_path, PIPELINE, SavedModel(MODEL, {}), {})


def test_a_saved_model_uses_the_mapped_keys_and_round_trips(tmp_path):
    write_model_files(tmp_path, PIPELINE, SavedModel(MODEL, {"seed": 3}), {})
    structure = json.loads((tmp_path / "model.json").read_bytes())["model"]
    assert structure["priors"] == {"$dict": {"$word": [{"shape": 1.0, "b": 2.0}]}}
    model, settings = read_model_files(tmp_path, "lm")[1]
    assert (model, model.priors["$word"][0].rate, settings) == (MODEL, 2.0, {"seed": 3})


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("format_version", 99, "format version 99"),
        ("pipeline", "mocap", "bnp mocap apply"),
        ("arrays_checksum", 0, "checksum of model.npz"),
        ("model", {"other": 1}, "damaged"),
    ],
)
def test_unusable_models_are_refused_by_cause(tmp_path, key, value, message):
    write_model_files(tmp_path, PIPELINE, SavedModel(MODEL, {}), {})
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: value}))
    with pytest.raises(InputError, match=message):
        read_model_files(tmp_path, "lm")[1]
