"""The images pipeline and its estimator."""

import json
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from sklearn.metrics import rand_score

from bnp_apps import load_model
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.messages import InputError
from bnp_apps.common.results import Outcome, Sources
from bnp_apps.common.runner import stages
from bnp_apps.images.estimator import PitmanYorSegmenter
from bnp_apps.images.metrics import score_segmentation
from bnp_apps.images.pipeline import PIPELINE
from bnp_apps.images.read import read_image, read_references
from harness.interfaces import SAVED_MODELS, assert_interfaces_agree, run_bnp


def simulate_flag():
    truth = np.repeat(np.repeat([[0, 1], [2, 2]], 60, axis=0), 90, axis=1)
    colours = np.array([[200, 40, 40], [40, 160, 60], [50, 60, 190]])
    return np.random.default_rng(0).normal(colours[truth], 8).clip(0, 255).astype(np.uint8), truth


def test_plain_regions_are_found_and_a_blank_picture_is_one_segment():
    image, truth = simulate_flag()
    blank = np.full((1, 3, 3), 90, np.uint8)
    model = PitmanYorSegmenter(chains=1, burn_in=10, sweeps=10, random_state=0).fit([image, blank])
    assert score_segmentation(model.labels_[0], [truth])[2] > 0.95
    assert model.labels_[1].tolist() == [[0, 0, 0]]


def test_metrics_match_known_values():
    hypothesis, reference = np.array([0, 0, 0, 0]), np.array([0, 0, 1, 1])
    assert score_segmentation(hypothesis, [reference]).tolist() == pytest.approx(
        [rand_score(hypothesis, reference), 1, 0.5]
    )


def test_the_saved_model_opens(tmp_path):
    image, truth = simulate_flag()
    Image.fromarray(image).save(tmp_path / "flag.png")
    saved = SAVED_MODELS / "images"
    assert run_bnp("images", "apply", saved, tmp_path / "flag.png", "--out", tmp_path) == 0
    assert (
        score_segmentation(np.asarray(Image.open(tmp_path / "flag.segments.png"), int), [truth])[2]
        > 0.95
    )
    assert np.array_equal(
        load_model(saved).predict([image])[0], Image.open(tmp_path / "flag.segments.png")
    )


def test_the_interfaces_agree(tmp_path):
    image, _ = simulate_flag()
    Image.fromarray(image).save(tmp_path / "flag.png")
    estimator = PitmanYorSegmenter(burn_in=4, sweeps=4, random_state=0).fit([image])
    assert_interfaces_agree(
        "images", [tmp_path / "flag.png"], estimator, tmp_path, burn_in=4, sweeps=4
    )
    assert np.array_equal(estimator.labels_[0], Image.open(tmp_path / "fit/flag.segments.png"))


def test_the_report_scores_ours_and_the_baseline(tmp_path):
    image, truth = simulate_flag()
    inputs, references = ([Input(name, tmp_path / f"{name}.png")] for name in ("flag", "flag.true"))
    Image.fromarray(image).save(inputs[0].path)
    Image.fromarray((50 * truth).astype(np.uint8)).save(references[0].path)
    values = PIPELINE.resolve_settings({"burn_in": 4, "sweeps": 4}, Path(), "test")
    directory, sources = tmp_path / "out", Sources(inputs, [], references)
    stages.fit_model(PIPELINE, values, inputs, directory, 2)
    data = stages.prepare_data(PIPELINE, values, inputs, threads=1)
    baselines = stages.run_baselines(PIPELINE, values, data, sources, threads=2)
    outcome = Outcome(sources, [data], data.library, [baselines], directory, directory)
    scores = stages.build_report(PIPELINE, values, outcome).metrics["scores"]
    assert len(scores) == 2 and all(row["covering"] > 0.8 for row in scores.values())
    command = ["images", "score", directory, "--out", tmp_path / "scores", "--references"]
    assert run_bnp(*command, references[0].path) == 0
    assert json.loads((tmp_path / "scores/metrics.json").read_bytes())["scores"][
        "ours"
    ] == pytest.approx(scores["ours"])
    assert run_bnp(*command, references[0].path.rename(tmp_path / "other.png")) == 2


def test_bit_depth_transparency_and_orientation_are_decoded(tmp_path):
    Image.fromarray(np.array([[0, 30_000, 60_000]], np.uint16)).save(tmp_path / "deep.png")
    assert read_image(tmp_path / "deep.png").pixels[0, :, 0].tolist() == [0, 127, 255]
    Image.new("RGBA", (1, 1)).save(tmp_path / "clear.png")
    assert read_image(tmp_path / "clear.png").pixels.tolist() == [[[255, 255, 255]]]
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (8, 4)).save(tmp_path / "turned.jpg", exif=exif)
    assert read_image(tmp_path / "turned.jpg").pixels.shape == (8, 4, 3)
    Image.new("RGB", (3001, 40)).save(tmp_path / "large.jpg", exif=exif)
    pixels, shape = read_image(tmp_path / "large.jpg")
    assert shape == (3001, 40) and pixels.shape == (751, 10, 3)


def test_corrupt_images_and_mismatched_references_are_refused(tmp_path):
    path = tmp_path / "flag.png"
    Image.fromarray(simulate_flag()[0]).save(path)
    with pytest.raises(InputError, match="size"):
        read_references("flag", (3, 3), [Input("flag.human", path)])
    for content in (path.read_bytes()[:2000], b"text"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="complete JPEG"):
            read_image(path)


@pytest.mark.parametrize(
    ("maximum", "dtype", "options"),
    [
        (1023, "uint16", {}),
        (4095, "uint16", {"compression": "lzw"}),
        (4095, "uint16", {"planarconfig": "separate"}),
        (65535, "uint16", {"extratags": [(274, "H", 1, 3)]}),
        (1, "float32", {}),
        (255, "float64", {}),
        (4095, "uint16", None),
    ],
)
def test_deep_colour_is_read_as_its_8_bit_form(maximum, dtype, options, tmp_path):
    expected, path = simulate_flag()[0], tmp_path / "deep"
    samples = (expected / 255 * maximum).astype(dtype)
    if options is None:
        path.write_bytes(imagecodecs.png_encode(samples))
    else:
        samples = samples[::-1, ::-1] if "extratags" in options else samples
        samples = np.moveaxis(samples, 2, 0) if "planarconfig" in options else samples
        tifffile.imwrite(path, samples, photometric="rgb", **options)
    assert np.abs(read_image(path).pixels.astype(int) - expected).max() <= 1
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="complete"):
        read_image(path)
