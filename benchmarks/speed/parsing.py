"""Sentences of about 22 words, made by recombining the phrases of the bundled Sinica trees."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import nltk
import numpy as np

from benchmarks.accuracy.parsing import fit_model, parse_references, read_split
from benchmarks.workload import Comparison, KernelCost, Workload, measure_cpu_seconds
from bnp_core.inference.chains import Schedule, run_chains
from bnp_core.inference.forest import NO_CHILD
from bnp_core.models.hdp_pcfg.definition import binarize_treebank, build_grammar_sampler
from bnp_core.models.hdp_pcfg.estimator import HDPPCFGParser
from bnp_core.models.hdp_pcfg.gibbs import allocate_buffers, resample_trees
from bnp_core.models.hdp_pcfg.hyperparameters import build_prior
from bnp_core.models.hdp_pcfg.nltk_trees import from_nltk

_BUNDLED = Path(__file__).parents[2] / "data" / "parsing" / "sinica.train.mrg"
_SWAP_PROBABILITY, _NEW_WORD_PROBABILITY, _MAX_SWAP_DEPTH = 0.3, 0.04, 5


def _read_trees(path: Path) -> list[nltk.Tree]:
    return list(map(nltk.Tree.fromstring, Path(path).read_text("utf-8").splitlines()))


def simulate_trees(count: int, seed: int) -> list[str]:
    """Each joins a few clauses. A node may be replaced by one with the same label and parent."""
    rng, clauses = np.random.default_rng(seed), [tree[0] for tree in _read_trees(_BUNDLED)]
    substitutes = defaultdict(list)
    for phrase in (
        subtree for clause in clauses for subtree in clause.subtrees(lambda t: t.height() > 2)
    ):
        for child in phrase:
            substitutes[phrase.label(), child.label()].append(child)

    def choose_tree(options: list[nltk.Tree]) -> nltk.Tree:
        return options[rng.integers(len(options))]

    def draw_variant(node: nltk.Tree, parent: str, depth: int) -> str:
        candidates = substitutes.get((parent, node.label()), [node])
        if depth <= _MAX_SWAP_DEPTH and rng.random() < _SWAP_PROBABILITY:
            node = choose_tree(candidates)
        if isinstance(node[0], str):
            prefix = (
                choose_tree(candidates).leaves()[0][0]
                if rng.random() < _NEW_WORD_PROBABILITY
                else ""
            )
            return f"({node.label()} {prefix}{node[0]})"
        children = (draw_variant(child, node.label(), depth + 1) for child in node)
        return f"({node.label()} {' '.join(children)})"

    def draw_sentence() -> str:
        parts = [draw_variant(choose_tree(clauses), "", 0) for _ in range(rng.integers(1, 5))]
        return f"(ROOT (SENTENCE {' (, ，) '.join(parts)} (. 。)))\n"

    return [draw_sentence() for _ in range(count)]


def write_inputs(directory: Path, size: int) -> dict[str, Any]:
    lines = simulate_trees(size + max(size // 20, 5), seed=7)
    (directory / "train.mrg").write_text("".join(lines[:size]), "utf-8")
    (directory / "test.mrg").write_text("".join(lines[size:]), "utf-8")
    return {"inputs": [directory / "train.mrg"], "test": [directory / "test.mrg"]}


def prepare_estimator(experiment: dict[str, Any], threads: int) -> Callable[[], object]:
    trees = _read_trees(experiment["inputs"][0])
    return lambda: HDPPCFGParser(threads=threads, random_state=0).fit(trees)


def compare_with_berkeley() -> Iterator[Comparison]:
    """It is in no package registry, so its figures were measured apart, on the same splits."""
    peer = "Berkeley 1.7, product of four (measured apart)"
    test, models = read_split("ptb-sample", "test"), []
    parse_references(
        fit_model(test[:20], chains=1, truncation=2), test[:20]
    )  # so that compilation is not timed
    seconds = measure_cpu_seconds(
        lambda: models.append(fit_model(read_split("ptb-sample", "train"))), 1
    )
    yield Comparison("fit the Penn sample, 3,068 trees", "CPU s", seconds, peer, 472)
    rate = len(test) / measure_cpu_seconds(lambda: parse_references(models[0], test), 2)
    yield Comparison("parse its test sentences", "sentences a second", rate, peer, 11)


def measure_kernels() -> Iterator[KernelCost]:
    treebank = binarize_treebank(
        [from_nltk(nltk.Tree.fromstring(text)) for text in simulate_trees(2000, seed=0)]
    )
    layout, nodes = treebank.structure.layout, treebank.nodes
    (chain,) = run_chains(build_grammar_sampler(treebank, 32, "gibbs"), Schedule(20, 1), 1, 0)
    state, rng = chain.state, np.random.default_rng(0)
    counts, prior = state.counts, build_prior(layout, state.hyper)
    # The inside pass alone: for each of a node's subsymbols, a multiplication and an addition for
    # each subsymbol of each child and each pair of them in use. Each product reads one count.
    sizes = prior.sizes[layout.symbol[nodes.outcome]].astype(np.int64)
    rows = sum(np.where(child == NO_CHILD, 0, sizes[child]) for child in (nodes.left, nodes.right))
    binary = nodes.right != NO_CHILD
    rows[binary] += counts.num_rows[nodes.outcome[binary]]
    products, buffers = int(sizes @ rows), allocate_buffers(nodes, 32)
    arguments = (rng, layout, nodes, prior, counts, state.labels, state.seats, buffers, True)
    yield KernelCost(
        f"Gibbs sweep of subsymbols, {len(sizes):,} nodes",
        measure_cpu_seconds(lambda: resample_trees(*arguments), 1),
        2 * products,
        32,
        streamed=4 * products,
        working_set=counts.children.nbytes + 4 * 32 * int(counts.num_rows.sum()),
    )


WORKLOAD = Workload(
    "trees",
    20,
    270,
    write_inputs,
    prepare_estimator,
    comparisons=(compare_with_berkeley,),
    kernels=measure_kernels,
)
