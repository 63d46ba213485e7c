"""Collages, each cut from the bundled photographs, with its true regions."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage.segmentation import felzenszwalb

from benchmarks.workload import Comparison, KernelCost, Workload, measure_cpu_seconds
from bnp_apps.images.estimator import PitmanYorSegmenter
from bnp_apps.images.read import read_image
from bnp_apps.images.scenes import build_scene, resize_to_working_size
from bnp_apps.images.superpixels import BINS
from bnp_core.models.spatial_layers.fields import resample_sites
from bnp_core.models.spatial_layers.library import estimate_library
from bnp_core.models.spatial_layers.sampler import LayerSampler

BUNDLED = sorted((Path(__file__).parents[2] / "data/images").glob("*.jpg"))
HEIGHT, WIDTH = 480, 640


def simulate_collage(rng):
    """Each region is a magnified part of some photograph."""
    centres = rng.random((rng.integers(2, 7), 2, 1, 1)) * np.reshape([HEIGHT, WIDTH], (2, 1, 1))
    regions = ((np.indices((HEIGHT, WIDTH)) - centres) ** 2).sum(axis=1).argmin(axis=0)
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for region in range(len(centres)):
        source = Image.open(BUNDLED[rng.integers(len(BUNDLED))])
        extent = np.array(source.size) * rng.uniform(0.3, 0.8)
        corner = rng.random(2) * (source.size - extent)
        part = source.resize((WIDTH, HEIGHT), box=(*corner, *(corner + extent)))
        pixels[regions == region] = np.asarray(part)[regions == region]
    return pixels, regions.astype(np.uint8)


def write_inputs(directory, count):
    rng = np.random.default_rng(0)
    paths = [directory / f"collage{number}.jpg" for number in range(count + max(1, count // 5))]
    for path in paths:
        pixels, regions = simulate_collage(rng)
        Image.fromarray(pixels).save(path, quality=90)
        Image.fromarray(regions).save(path.with_suffix(".true.png"))
    references = [path.with_suffix(".true.png") for path in paths]
    return {"inputs": paths[:count], "test": paths[count:], "references": references}


def read_images(experiment):
    return [read_image(Path(path)).pixels for path in experiment["inputs"]]


def prepare_estimator(experiment, threads):
    pictures = read_images(experiment)
    return lambda: PitmanYorSegmenter(threads=threads, random_state=0).fit(pictures)


def prepare_peers(experiment):
    pictures = read_images(experiment)
    return {
        "scikit-image's Felzenszwalb": lambda: [
            felzenszwalb(resize_to_working_size(pixels), 300, sigma=1.0, min_size=1500)
            for pixels in pictures
        ]
    }


def time_photograph():
    pictures = read_images({"inputs": BUNDLED})
    seconds = measure_cpu_seconds(lambda: PitmanYorSegmenter(random_state=0).fit(pictures), 2)
    yield Comparison("a photograph, pixels to labels", "CPU s", seconds / len(pictures))


def measure_kernels():
    rng, graph = np.random.default_rng(0), build_scene(*read_image(BUNDLED[0])).graph
    (layers,) = LayerSampler([graph], estimate_library([graph], BINS)).start(rng).graphs
    scores = np.zeros((len(layers.labels), len(layers.thresholds) + 1))
    arguments = graph.precision, layers.fields, layers.thresholds, scores, layers.labels
    seconds = measure_cpu_seconds(lambda: [resample_sites(rng, *arguments) for _ in range(50)]) / 50
    # For each layer, a multiply-add for each link, and about 60 operations at each site for a
    # normal probability and a normal draw. The links and the fields are read once.
    edge_count = len(graph.precision.values)
    operations = len(layers.thresholds) * (2 * edge_count + 60 * len(scores))
    streamed = 16 * edge_count + 2 * layers.fields.nbytes
    yield KernelCost("redraw a picture's layers", seconds, operations, 64, streamed)


WORKLOAD = Workload(
    "pictures",
    1,
    5,
    write_inputs,
    prepare_estimator,
    prepare_peers,
    (time_photograph,),
    measure_kernels,
)
