"""The neural front end, on tiny synthetic networks."""

import hashlib
import io
import os
import pickle
import subprocess
import sys
import types
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile
from scipy.special import expit

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.messages import InputError
from bnp_apps.common.runner import stages
from bnp_apps.diarization import downloads, segmentation
from bnp_apps.diarization.ge2e import Ge2eEncoder
from bnp_apps.diarization.pipeline import PIPELINE
from bnp_apps.diarization.speakers import assign_distinct_labels
from bnp_apps.diarization.torch_weights import read_tensors
from bnp_apps.diarization.turns import read_turns

# One voice speaks wherever there is sound.
SEGMENTER = """net (float[b, 1, n] x) => (float[b, t, 7] y)
    <float[1, 7] slope = {0, 2000, 0, 0, 0, 0, 0}, float[7] bias = {8, 0, 0, 0, 0, 0, 0}> {
    size = Abs(x)
    level = AveragePool <kernel_shape = [991], strides = [270]> (size)
    column = Transpose <perm = [0, 2, 1]> (level)
    product = MatMul(column, slope)
    scores = Add(product, bias)
    y = LogSoftmax <axis = 2> (scores)
}"""
ENCODER = """net (float[1, t, 80] x) => (float[1, 80] y) {
    y = ReduceL2 <axes = [1], keepdims = 0> (x)
}"""


def save_onnx(path, graph):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> {graph}'), path)


def build_lstm_weights(size=6, layer_count=2):
    shapes = {"linear.weight": (size, size), "linear.bias": (size,)}
    for layer, width in enumerate([40] + [size] * (layer_count - 1)):
        shapes |= {f"lstm.weight_ih_l{layer}": (4 * size, width)}
        shapes |= {f"lstm.weight_hh_l{layer}": (4 * size, size)}
        shapes |= {f"lstm.bias_{part}_l{layer}": (4 * size,) for part in ("ih", "hh")}
    rng = np.random.default_rng(0)
    return {
        name: rng.normal(0, 1.2 / size**0.5, shape).astype("f4") for name, shape in shapes.items()
    }


def serialize_torch_file(monkeypatch, weights):
    """As `torch.save` wrote before version 1.6."""
    rebuild = type("_rebuild_tensor_v2", (), {"__module__": "torch._utils"})
    monkeypatch.setitem(sys.modules, "torch", types.ModuleType("torch"))
    monkeypatch.setitem(
        sys.modules, "torch._utils", types.SimpleNamespace(_rebuild_tensor_v2=rebuild)
    )

    class Tensor:
        def __init__(self, name):
            self.name = name

        def __reduce__(self):
            return rebuild, (Path(self.name), 0, weights[self.name].shape, (), False, OrderedDict())

    class Saver(pickle.Pickler):
        def persistent_id(self, item):
            return ("storage", "", item.name, "cpu") if isinstance(item, Path) else None

    stream = io.BytesIO()
    state = OrderedDict((name, Tensor(name)) for name in weights)
    for part in (0x1950A86A20F9469CFC6C, 1001, {}, {"model_state": state}, list(weights)):
        Saver(stream, 2).dump(part)
    storages = (array.size.to_bytes(8, "little") + array.tobytes() for array in weights.values())
    return stream.getvalue() + b"".join(storages)


def test_only_tensors_are_unpickled(monkeypatch):
    weights = build_lstm_weights()
    read = read_tensors(serialize_torch_file(monkeypatch, weights), "model_state")
    assert all(np.array_equal(read[name], weights[name]) for name in weights)
    with pytest.raises(pickle.UnpicklingError, match="not part of a tensor"):
        read_tensors(pickle.dumps(Path("a")), "model_state")


def test_the_lstm_matches_its_equations_for_clips_of_any_length():
    weights, rng = build_lstm_weights(), np.random.default_rng(1)
    clips = [rng.random((length, 40), "f4") for length in (1, 9, 4)]
    for clip, vector in zip(clips, Ge2eEncoder(weights)(clips)):
        for layer in (0, 1):
            layer_weights = {
                name[5:-3]: array for name, array in weights.items() if f"_l{layer}" in name
            }
            outputs, cell = [np.zeros(6)], 0
            for frame in clip:
                gates = (
                    layer_weights["weight_ih"] @ frame + layer_weights["weight_hh"] @ outputs[-1]
                )
                i, f, g, o = np.split(
                    gates + layer_weights["bias_ih"] + layer_weights["bias_hh"], 4
                )
                cell = expit(f) * cell + expit(i) * np.tanh(g)
                outputs.append(expit(o) * np.tanh(cell))
            clip = outputs[1:]
        expected = np.maximum(weights["linear.weight"] @ clip[-1] + weights["linear.bias"], 0)
        assert np.allclose(vector, expected / np.linalg.norm(expected), atol=1e-5)


def test_voices_are_followed_across_chunks_and_overlap_gets_two_speakers():
    # The first speaks until frame 500 and the second from 400; the chunks number them differently.
    first, second = np.repeat([1, 4, 2], [400, 100, 92]), np.repeat([3, 5, 1], [104, 100, 388])
    steps = segmentation.find_steps(np.eye(7, dtype="f4")[[first, second]], np.ones(1500, bool))
    tracks = [
        steps.select(np.flatnonzero(steps.track == track)) for track in np.unique(steps.track)
    ]
    spans = [(track.start[0], track.end[-1]) for track in tracks]
    assert np.allclose(spans, np.array([[0, 500], [400, 887]]) * 270 / 16_000, atol=0.05)
    assert steps.durations[~steps.is_single].sum() == pytest.approx(200 * 270 / 16_000)
    # Both tracks favour speaker 0, the first with higher probability.
    probabilities = np.where(steps.track[:, None] == steps.track[0], [0.9, 0.1], [0.6, 0.4])
    expected = ~steps.is_single & (steps.track != steps.track[0])
    assert np.array_equal(assign_distinct_labels(steps, probabilities), expected)


@pytest.mark.parametrize("encoder", ["ge2e", "onnx"])
def test_networks_from_a_directory_give_turns_at_any_thread_count(tmp_path, monkeypatch, encoder):
    save_onnx(tmp_path / "segmentation-3.0.onnx", SEGMENTER)
    save_onnx(tmp_path / "encoder.onnx", ENCODER)
    (tmp_path / "ge2e.pt").write_bytes(
        serialize_torch_file(monkeypatch, build_lstm_weights(256, 3))
    )
    sound = np.repeat([0, 0.1, 0, 0.1, 0], np.array([2, 5, 3, 4, 12]) * 16_000)
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, sound), 16_000)
    given = {"model_folder": ".", "burn_in": 2, "sweeps": 4, "chains": 2}
    given |= {"embedding_file": "encoder.onnx"} if encoder == "onnx" else {}
    values, inputs = (
        PIPELINE.resolve_settings(given, tmp_path, "test"),
        [Input("a", tmp_path / "a.wav")],
    )
    for threads in (1, 2):
        stages.fit_model(PIPELINE, values, inputs, tmp_path / str(threads), threads)
    turns = read_turns(tmp_path / "1", "a", [])
    assert np.allclose([turns.start, turns.end], [[2, 10], [7, 14]], atol=0.06)
    assert np.array_equal(turns, read_turns(tmp_path / "2", "a", []))


def build_pinned_model(contents, calls):
    def fetch(scratch):
        calls.append(scratch)
        (scratch / "file").write_bytes(contents)
        return scratch / "file"

    return downloads.PinnedModel("net.onnx", hashlib.sha256(b"right").hexdigest(), fetch)


def test_jobs_that_start_together_download_once_and_corruption_is_repaired(tmp_path, monkeypatch):
    monkeypatch.setenv("BNP_CACHE", str(tmp_path))
    calls = []
    with ThreadPoolExecutor(4) as pool:
        (path,) = set(
            pool.map(downloads.obtain_model, [build_pinned_model(b"right", calls)] * 4, [None] * 4)
        )
    assert len(calls) == 1
    path.write_bytes(b"rig")
    assert (
        downloads.obtain_model(build_pinned_model(b"right", calls), None).read_bytes() == b"right"
    )


def test_an_unavailable_network_names_the_other_front_end(tmp_path, monkeypatch):
    monkeypatch.setenv("BNP_CACHE", str(tmp_path))
    for directory, cause in ((None, "checksum mismatch"), (tmp_path, "holds no net.onnx")):
        with pytest.raises(InputError, match=f"{cause}.*front_end: mfcc"):
            downloads.obtain_model(build_pinned_model(b"wrong", []), directory)
    (tmp_path / "model.onnx").write_bytes(b"right")
    assert downloads.obtain_model(build_pinned_model(b"", []), tmp_path) == tmp_path / "model.onnx"


def test_a_hub_name_loads_from_the_cache_when_offline(tmp_path):
    repository = tmp_path / "models--who--what"
    path = repository / "snapshots" / ("a" * 40) / "onnx/model.onnx"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"weights")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("a" * 40)
    code = "from bnp_apps.diarization.downloads import *; print(download_from_hub('who/what'))"
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert Path(output.strip()) == path


def test_a_hub_name_stands_for_its_unquantised_model(monkeypatch):
    hub = types.SimpleNamespace(
        list_repo_files=lambda *_, **__: ["onnx/model_int8.onnx", "README", "onnx/model.onnx"],
        try_to_load_from_cache=lambda *_, **__: None,
        hf_hub_download=lambda repository, file, revision: f"{revision}/{repository}/{file}",
    )
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    assert downloads.download_from_hub("who/what@v1") == Path("v1/who/what/onnx/model.onnx")
    assert downloads.download_from_hub("who/what/a/b.onnx") == Path("None/who/what/a/b.onnx")
    with pytest.raises(InputError, match="neither ge2e"):
        downloads.download_from_hub("ge2")
