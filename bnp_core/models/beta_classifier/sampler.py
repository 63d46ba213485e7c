"""Slice sampling of the concentrations, with every rate integrated out."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.special import expit, gammaln

from bnp_core.arrays import Floats, Ints
from bnp_core.inference.chains import Sampler
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.random.slice import slice_sample_positive

# The trapezoid rule on the logit of b; the last node also stands for all beyond it.
_STEP = 0.2
RATES = expit(np.arange(-20, 12, _STEP))
# Sized so that a block's table stays in the CPU cache.
_PATTERNS_PER_BLOCK = 512


class Concentrations(NamedTuple):
    """γ, c₀ and c."""

    mass: float
    top: float
    within_class: float


class ConcentrationPrior(NamedTuple):
    """The priors of γ, c₀ and c."""

    mass: GammaPrior = GammaPrior(1.0, 0.001)
    top: GammaPrior = GammaPrior(1.0, 0.01)
    within_class: GammaPrior = GammaPrior(1.0, 0.001)


def compute_levy_weights(top: float) -> Floats:
    """The Lévy measure c₀ b⁻¹ (1 - b)^(c₀ - 1) of each node, for unit mass."""
    weights = top * _STEP * (1 - RATES) ** top
    weights[-1] /= -math.expm1(-top * _STEP)
    return np.asarray(weights)


def _compute_log_rising_factorials(starts: Floats, counts: Ints) -> Floats:
    """Counts × starts of log start (start + 1) … (start + count - 1)."""
    return np.asarray(gammaln(starts + counts[:, None]) - gammaln(starts))


class BetaProcessSampler(Sampler[Concentrations, list[Concentrations]]):
    """`counts` is words × classes of documents, none all zero; `sizes` counts each class's."""

    def __init__(self, counts: Ints, sizes: Ints, prior: ConcentrationPrior | None = None) -> None:
        self.sizes, self.prior = sizes, prior or ConcentrationPrior()
        # A word's likelihood depends only on its (class size, count) pairs, and few are distinct.
        sparse_counts = sparse.csr_array(counts)
        keys = sizes[sparse_counts.indices].astype(np.int64) << 32 | sparse_counts.data
        pairs, columns = np.unique(keys, return_inverse=True)
        words = sparse.csr_array(
            (np.ones(len(keys)), columns, sparse_counts.indptr), (len(counts), len(pairs))
        )
        # Hash each word's multiset of pairs by a sum of random keys.
        hash_keys = np.random.default_rng(0).integers(2**64, size=len(pairs), dtype=np.uint64)
        hashes = np.add.reduceat(hash_keys[columns], sparse_counts.indptr[:-1])
        _, first_words, self.pattern_of_word, self.repeats = np.unique_all(hashes)
        self._patterns = [
            (
                slice(start, start + _PATTERNS_PER_BLOCK),
                words[first_words[start : start + _PATTERNS_PER_BLOCK]],
            )
            for start in range(0, len(first_words), _PATTERNS_PER_BLOCK)
        ]
        # The pairs share their numbers of documents with and without the word.
        self._present_counts = np.unique(pairs & 0xFFFFFFFF, return_inverse=True)
        self._absent_counts = np.unique((pairs >> 32) - (pairs & 0xFFFFFFFF), return_inverse=True)
        self._class_sizes = np.unique(sizes, return_counts=True)
        self._size_of_pair = np.searchsorted(self._class_sizes[0], pairs >> 32)
        # The posterior of a concentration's logarithm narrows as words are added.
        self._width = min(1.0, 10 / math.sqrt(len(counts) + 1))

    def compute_likelihoods(self, within_class: float) -> tuple[Floats, float, Floats]:
        """Patterns × nodes of scaled likelihood, the log scale, and P(a word is observed)."""
        present, absent = within_class * RATES, within_class * (1 - RATES)
        sizes, classes = self._class_sizes
        log_all_absent = _compute_log_rising_factorials(absent, sizes)
        log_unseen = classes @ (
            log_all_absent - _compute_log_rising_factorials(np.array([within_class]), sizes)
        )
        seen = _compute_log_rising_factorials(present, self._present_counts[0])[
            self._present_counts[1]
        ]
        seen += _compute_log_rising_factorials(absent, self._absent_counts[0])[
            self._absent_counts[1]
        ]
        seen -= log_all_absent[self._size_of_pair]
        scaled, row_maxima = np.empty((len(self.repeats), len(RATES))), np.empty(len(self.repeats))
        for rows, patterns in self._patterns:
            table = patterns @ seen
            table += log_unseen
            table -= table.max(axis=1, out=row_maxima[rows])[:, None]
            np.exp(np.maximum(table, -300, out=table), out=scaled[rows])
        return scaled, float(self.repeats @ row_maxima), -np.expm1(np.minimum(log_unseen, 0))

    def _compute_log_evidence(self, likelihoods: tuple[Floats, float, Floats], top: float) -> float:
        """With the mass integrated out too, since it is tied closely to both concentrations."""
        scaled, log_scale, seen = likelihoods
        weights, mass = compute_levy_weights(top), self._compute_mass_posterior(seen, top)
        words = self.repeats @ np.log(scaled @ weights + 1e-300)
        return float(log_scale + words - mass.shape * math.log(mass.rate))

    def _compute_mass_posterior(self, seen: Floats, top: float) -> GammaPrior:
        shape, rate = self.prior.mass
        return GammaPrior(
            shape + len(self.pattern_of_word), rate + float(seen @ compute_levy_weights(top))
        )

    def start(self, rng: Generator) -> Concentrations:
        """The best point of a coarse grid, which each chain shifts at random."""
        candidates, grid = [], (10 ** (np.arange(6) - rng.random())).tolist()
        for within_class in grid:
            likelihoods = self.compute_likelihoods(within_class)
            log_prior = self.prior.within_class.log_density(within_class)
            for top in grid:
                evidence = self._compute_log_evidence(
                    likelihoods, top
                ) + self.prior.top.log_density(top)
                candidates.append((evidence + log_prior, top, within_class))
        return Concentrations(1.0, *max(candidates)[1:])

    def step(self, state: Concentrations, rng: Generator) -> Concentrations:
        return self._run_sweep(state, rng, self._width)

    def warm_up(self, state: Concentrations, rng: Generator, fraction: float) -> Concentrations:
        return self._run_sweep(state, rng, self._width**fraction)

    def _run_sweep(self, state: Concentrations, rng: Generator, width: float) -> Concentrations:
        get_likelihoods = lru_cache(1)(self.compute_likelihoods)

        def compute_within_class_log_density(value: float) -> float:
            evidence = self._compute_log_evidence(get_likelihoods(value), state.top)
            return evidence + self.prior.within_class.log_density(value)

        within_class = slice_sample_positive(
            rng, compute_within_class_log_density, state.within_class, width
        )
        likelihoods = get_likelihoods(within_class)

        def compute_top_log_density(value: float) -> float:
            return self._compute_log_evidence(likelihoods, value) + self.prior.top.log_density(
                value
            )

        top = slice_sample_positive(rng, compute_top_log_density, state.top, width)
        return Concentrations(
            self._compute_mass_posterior(likelihoods[2], top).draw(rng), top, within_class
        )

    def trace(self, state: Concentrations) -> dict[str, float]:
        return dict(zip(("mass", "top concentration", "class concentration"), state))

    def keep(
        self, state: Concentrations, kept: list[Concentrations] | None
    ) -> list[Concentrations]:
        return [*(kept or []), state]

    def compute_overall_rates(self, state: Concentrations) -> Floats:
        """Each word's posterior mean of b."""
        scaled, weights = (
            self.compute_likelihoods(state.within_class)[0],
            compute_levy_weights(state.top),
        )
        return np.asarray((scaled @ (weights * RATES) / (scaled @ weights))[self.pattern_of_word])
