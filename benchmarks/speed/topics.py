"""Documents drawn from a topic model with Zipf's law, and the AP stories beside tomotopy."""

import time
from functools import partial
from itertools import islice, product
from pathlib import Path

import numpy as np

from benchmarks.accuracy.topics import read_associated_press
from benchmarks.workload import Comparison, KernelCost, Workload, measure_cpu_seconds
from bnp_apps.topics.pipeline import PIPELINE
from bnp_core import HDPTopicModel
from bnp_core.corpus import Corpus
from bnp_core.inference.chains import Schedule, advance_chains, run_chains
from bnp_core.models.hdp_topics.assignments import resample_assignments
from bnp_core.models.hdp_topics.sampler import TopicSampler

TOPICS, WORDS, TIMED_SWEEPS = 80, 20_000, 30


def simulate_documents(count, seed):
    """Each document's word ids. The topics are the same for every seed."""
    rng = np.random.default_rng(0)
    topics = rng.gamma(0.05, size=(TOPICS, WORDS)) / (30 + np.arange(WORDS))
    cumulative = np.cumsum(topics / topics.sum(axis=1, keepdims=True), axis=1)
    weights = 1 / (3 + np.arange(TOPICS))
    rng = np.random.default_rng(seed)
    for length in 5 + rng.lognormal(4.5, 0.6, count).astype(int):
        counts = rng.multinomial(length, rng.dirichlet(3 * weights / weights.sum()))
        yield np.concatenate(
            [
                cumulative[topic].searchsorted(rng.random(counts[topic]))
                for topic in counts.nonzero()[0]
            ]
        )


def write_inputs(directory, size):
    syllables = list(map("".join, product("bdfgklmprstvz", "aeiou")))
    words = np.array(list(map("".join, islice(product(syllables, repeat=3), WORDS))))
    experiment = {}
    for seed, (part, count) in enumerate({"inputs": size, "test": max(3, size // 10)}.items(), 1):
        experiment[part] = [directory / f"{part}.txt"]
        lines = (
            " ".join(words[ids]).capitalize() + ".\n" for ids in simulate_documents(count, seed)
        )
        experiment[part][0].write_text("".join(lines))
    return experiment


def read_documents(experiment):
    lines = Path(experiment["inputs"][0]).read_text().lower().replace(".", "").splitlines()
    return [line.split() for line in lines]


def build_estimator_task(experiment, threads):
    return partial(HDPTopicModel(threads=threads, random_state=0).fit, read_documents(experiment))


def build_tomotopy_hdp(documents):
    """With the settings that gave it its best perplexity on the AP stories."""
    import tomotopy

    model = tomotopy.HDPModel(initial_k=100, alpha=10, gamma=10, eta=0.01, seed=0)
    for words in documents:
        model.add_doc(list(map(str, words)))
    return model


def build_peer_tasks(experiment):
    documents, sweeps = read_documents(experiment), PIPELINE.schedule.burn_in
    return {
        f"tomotopy HDP, {sweeps} sweeps": lambda: build_tomotopy_hdp(documents).train(sweeps, 1)
    }


def compare_with_tomotopy():
    """On two threads we run two exact chains; tomotopy splits one, which is approximate."""
    corpus = read_associated_press("train")

    def measure_rate(chains, work, *arguments):
        started = time.perf_counter()
        work(*arguments)
        return chains * len(corpus.words) * TIMED_SWEEPS / (time.perf_counter() - started) / 1e6

    peer = build_tomotopy_hdp(np.split(corpus.words, corpus.starts[1:-1]))
    peer.train(70, 1)
    for threads, words in ((1, "one thread"), (2, "two threads")):
        peer_rate = measure_rate(1, peer.train, TIMED_SWEEPS, threads)
        sampler = TopicSampler(corpus, peer.live_k, smoothing=0.01)
        chains = run_chains(sampler, Schedule(70, 1), threads, 0, threads)
        longer = Schedule(70, 1 + TIMED_SWEEPS, PIPELINE.schedule.thin)
        sampler_rate = measure_rate(threads, advance_chains, sampler, chains, longer, threads)
        task = f"AP sweeps on {words}, at {len(chains[0].state.sizes)} topics"
        name = f"tomotopy HDP, at {peer.live_k} topics"
        yield Comparison(task, "million tokens a second", sampler_rate, name, peer_rate)


def measure_kernels():
    corpus = Corpus.from_ids(list(simulate_documents(3000, 1)), WORDS)
    (chain,) = run_chains(TopicSampler(corpus, smoothing=0.01), Schedule(60, 1), 1, 0)
    state, rng, tokens = chain.state, np.random.default_rng(0), len(corpus.words)
    visited = int(state.word_topics.lengths[corpus.words].sum())
    arguments = (rng, corpus, state.assignments, state.word_topics, state.sizes, state.weights)
    hyperparameters = state.concentration, state.top_concentration, state.smoothing
    # One call only, since it spends the state. A token reads its word and topic, then its word's
    # list from an unpredictable place: 8 bytes and 2 operations an entry, and about 15 besides.
    yield KernelCost(
        "topic assignments",
        measure_cpu_seconds(partial(resample_assignments, *arguments, *hyperparameters), 1),
        operations=2 * visited + 15 * tokens,
        bits=64,
        streamed=8 * (tokens + visited),
        scattered=tokens,
        working_set=8 * tokens,
    )


WORKLOAD = Workload(
    "documents",
    20,
    200,
    write_inputs,
    build_estimator_task,
    build_peer_tasks,
    (compare_with_tomotopy,),
    measure_kernels,
)
