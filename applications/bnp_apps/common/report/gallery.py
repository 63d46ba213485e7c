"""The gallery of processes: draws from each, beside what theory says of them."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special, stats

from bnp_apps.common.io.publish import write_text
from bnp_apps.common.report.content import Picture, Section
from bnp_apps.common.report.plots import GREY, MODEL_COLOUR, create_figure
from bnp_apps.common.report.templating import render_template
from bnp_core.arrays import Array, Floats
from bnp_core.processes import laws, simulate

_DRAWS, _DRAWS_SHOWN = 400, 6


def _plot_draws(
    axes: Any, x: Array, draw: Callable[[], Array], theory: Array, **style: Any
) -> None:
    draws = np.array([draw() for _ in range(_DRAWS)])
    axes.plot(x, draws[:_DRAWS_SHOWN].T, color=GREY, lw=0.6, alpha=0.7)
    axes.plot(x, draws.mean(axis=0), color=MODEL_COLOUR, lw=3, label=f"mean of {_DRAWS} draws")
    axes.plot(x, theory, "--", color="#e8871a", label="theory")
    axes.set(**style)


def _plot_sticks(rng: Generator, left: Any, right: Any) -> str:
    sticks = np.arange(1, 21)
    for axes, discount in ((left, 0.0), (right, 0.5)):
        _plot_draws(
            axes,
            sticks,
            lambda discount=discount: simulate.stick_breaking(rng, 20, 3.0, discount),  # type: ignore[misc]
            laws.expected_sticks(20, 3.0, discount),
            xlabel="stick",
            ylabel="weight",
            title=f"strength 3, discount {discount}",
            xticks=sticks[4::5],
        )
    return "Mean weights fall geometrically with no discount, and as a power with one."


def _plot_restaurants(rng: Generator, left: Any, right: Any) -> str:
    def create_table_sampler(discount: float) -> Callable[[], Array]:
        return lambda: (
            np.maximum.accumulate(simulate.chinese_restaurant(rng, 500, 3.0, discount)) + 1
        )

    customer_counts, labels = np.arange(1, 501), {"xlabel": "customers", "ylabel": "tables"}
    _plot_draws(
        left,
        customer_counts,
        create_table_sampler(0.0),
        laws.expected_tables(500, 3.0),
        title="Dirichlet",
        **labels,
    )
    _plot_draws(
        right,
        customer_counts,
        create_table_sampler(0.7),
        laws.expected_tables(500, 3.0, 0.7),
        title="Pitman-Yor, discount 0.7",
        xscale="log",
        yscale="log",
        **labels,
    )
    return "Tables number Σ α/(α + i − 1); with a discount d they grow as n to the power d."


def _plot_posterior(rng: Generator, left: Any, right: Any) -> str:
    grid, observed = np.linspace(-3, 4, 200), rng.normal(2, 0.4, 15)

    def create_cdf_sampler(values: Floats) -> Callable[[], Array]:
        def draw() -> Array:
            atoms, weights = simulate.dirichlet_process(
                rng, 5.0, lambda r, n: r.normal(size=n), values
            )
            return np.asarray((atoms <= grid[:, None]) @ weights)

        return draw

    for axes, values, title in (
        (left, observed[:0], "prior"),
        (right, observed, "after 15 points"),
    ):
        mean = (5 * special.ndtr(grid) + (values <= grid[:, None]).sum(axis=1)) / (5 + len(values))
        _plot_draws(
            axes, grid, create_cdf_sampler(values), mean, title=title, ylabel="probability below"
        )
    return "The posterior mean mixes the base measure, with weight α, and the data, with weight n."


def _plot_franchise(rng: Generator, left: Any, right: Any) -> str:
    concentrations = np.geomspace(0.1, 30, 10)

    def draw_franchise() -> Array:
        restaurants = [
            simulate.chinese_restaurant_franchise(rng, [12], 2.0, concentration)[0]
            for concentration in concentrations
        ]
        return np.array(
            [((dishes[:, None] == dishes).sum() - 12) / (12 * 11) for dishes in restaurants]
        )

    def draw_sticks() -> Array:
        groups = [
            simulate.hdp_stick_breaking(rng, 1, 60, 2.0, concentration)[1]
            for concentration in concentrations
        ]
        return np.array([(weights**2).sum() for weights in groups])

    theory = np.array(
        [laws.chance_of_sharing(2.0, concentration)[0] for concentration in concentrations]
    )
    for axes, draw, title in (
        (left, draw_franchise, "franchise"),
        (right, draw_sticks, "stick-breaking"),
    ):
        labels = {"xlabel": "concentration α", "ylabel": "chance of one dish", "xscale": "log"}
        _plot_draws(axes, concentrations, draw, theory, title=title, **labels)
    return "Two customers of one restaurant share a dish with chance (1 + α/(1 + γ)) / (1 + α)."


def _count_cumulative_dishes(ownership: Array) -> Array:
    return np.asarray(np.logical_or.accumulate(ownership).sum(axis=1))


def _plot_buffets(rng: Generator, left: Any, right: Any) -> str:
    def create_dish_sampler(concentration: float) -> Callable[[], Array]:
        return lambda: _count_cumulative_dishes(simulate.indian_buffet(rng, 50, 4.0, concentration))

    for axes, concentration in ((left, 1.0), (right, 5.0)):
        _plot_draws(
            axes,
            np.arange(1, 51),
            create_dish_sampler(concentration),
            laws.expected_dishes(50, 4.0, concentration),
            title=f"mass 4, concentration {concentration:g}",
            xlabel="customers",
            ylabel="dishes",
        )
    return "The one-parameter buffet serves α Hₙ dishes; a larger concentration serves more."


def _plot_beta_process(rng: Generator, left: Any, right: Any) -> str:
    def create_atom_sampler(process: Callable[..., Floats]) -> Callable[[], Array]:
        return lambda: _count_cumulative_dishes(
            simulate.bernoulli_process(rng, process(rng, 4.0, 2.0), 50)
        )

    constructions = {
        "by stick-breaking": simulate.beta_process_sticks,
        "from the Lévy measure": simulate.beta_process,
    }
    for axes, (title, process) in zip((left, right), constructions.items()):
        _plot_draws(
            axes,
            np.arange(1, 51),
            create_atom_sampler(process),
            laws.expected_dishes(50, 4.0, 2.0),
            title=title,
            xlabel="Bernoulli draws",
            ylabel="atoms taken",
        )
    return "Bernoulli draws from a beta process take new atoms just as the buffet serves dishes."


def _plot_hierarchical_beta(rng: Generator, left: Any, right: Any) -> str:
    concentrations = np.geomspace(0.1, 30, 10)

    def create_overlap_sampler(other: int) -> Callable[[], Array]:
        def compute_overlap(concentration: float) -> float:
            groups = simulate.hierarchical_beta_process(rng, 2, 4.0, 1.0, concentration)[1]
            return float(groups[0] @ groups[other])

        return lambda: np.array(list(map(compute_overlap, concentrations)))

    labels = {"xlabel": "concentration c", "ylabel": "atoms shared", "xscale": "log"}
    within = (4 + 2 * concentrations) / (1 + concentrations)
    _plot_draws(
        left, concentrations, create_overlap_sampler(0), within, title="in one group", **labels
    )
    _plot_draws(
        right,
        concentrations,
        create_overlap_sampler(1),
        np.full(10, 2.0),
        title="across groups",
        **labels,
    )
    return (
        "Draws of two groups share m/(1 + c₀) atoms; those of one group share more when c is small."
    )


def _plot_gamma_process(rng: Generator, left: Any, right: Any) -> str:
    levels, customers = np.geomspace(1e-4, 3, 40), np.arange(1, 101)

    def count_larger_jumps() -> Array:
        return np.asarray((simulate.gamma_process(rng, 3.0) > levels[:, None]).sum(axis=1))

    def count_tables() -> Array:
        weights = simulate.gamma_process(rng, 3.0)
        return _count_cumulative_dishes(stats.multinomial(1, weights / weights.sum()).rvs(100, rng))

    _plot_draws(
        left,
        levels,
        count_larger_jumps,
        3 * special.exp1(levels),
        title="gamma process",
        xlabel="size",
        ylabel="larger jumps",
        xscale="log",
    )
    _plot_draws(
        right,
        customers,
        count_tables,
        laws.expected_tables(100, 3.0),
        title="normalised",
        xlabel="draws",
        ylabel="atoms taken",
    )
    return "There are α E₁(x) jumps above x. Normalised, they behave as a Dirichlet process."


_PLOTS = {
    "Stick-breaking": _plot_sticks,
    "The Chinese restaurant and the Pólya urn": _plot_restaurants,
    "The Dirichlet process and its posterior": _plot_posterior,
    "The hierarchical Dirichlet process": _plot_franchise,
    "The Indian buffet": _plot_buffets,
    "The beta and Bernoulli processes": _plot_beta_process,
    "The hierarchical beta process": _plot_hierarchical_beta,
    "The gamma process": _plot_gamma_process,
}


def write_gallery(path: Path) -> None:
    rng = np.random.default_rng(0)
    sections = []
    for title, plot_process in _PLOTS.items():
        figure, ((left, right),) = create_figure(1, 2, height=2.6)
        caption = plot_process(rng, left, right)
        left.legend()
        sections.append(Section(title, [Picture(figure, caption)]))
    write_text(path, render_template("gallery.html", sections=sections))


if __name__ == "__main__":
    write_gallery(Path(sys.argv[1]))
