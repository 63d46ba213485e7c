"""The HDP mixture on the torus as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from bnp_core.arrays import Floats, Ints
from bnp_core.models.estimator import ChainEstimator, RandomState
from bnp_core.models.hdp_mixture import DEFAULT_OPTIONS, DEFAULT_SCHEDULE
from bnp_core.models.hdp_mixture.definition import HdpMixtureDefinition, Traits
from bnp_core.models.hdp_mixture.maps import NeighbourMaps
from bnp_core.models.hdp_mixture.neighbours import Observations
from bnp_core.models.hdp_mixture.splines import get_grid_axis


class TorusHDPMixture(ChainEstimator):
    """The density of two angles, given an item's label and those of its two neighbours.

    In every method, `angles` has shape (n_rows, 2), in radians, and `contexts` has shape
    (n_rows, 3): the item's label, its left neighbour's and its right neighbour's. None, or an
    unseen label, backs off through the hierarchy; without `contexts` every label does. After
    fitting, one context may serve all rows.

    Parameters
    ----------
    traits : three mappings of str to vector, optional
        One for each column of `contexts`. Labels with similar vectors share neighbour effects.
    max_components : int
        Upper limit of the truncation level.
    power : float
        Exponent of each side's density ratio.
    correction : float
        Prior scale of the shared neighbour effects. `power=1, correction=0` gives the plain
        product left × right ÷ label.
    grid_points : int
        Spline knots along each angle.
    chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        See `ChainEstimator`.
    prior : NeighbourMaps, optional
        Maps fitted earlier, which the data update.

    Attributes
    ----------
    maps_ : NeighbourMaps
        The fitted densities.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> angles = np.vstack([rng.normal(-1, 0.2, (200, 2)), rng.normal(2, 0.2, (200, 2))])
    >>> contexts = [["a", "x", "x"]] * 200 + [["a", "x", "y"]] * 200
    >>> model = TorusHDPMixture(sweeps=20, random_state=0).fit(angles, contexts)
    >>> model.predict([["a", "x", "y"]]).round().tolist()
    [[2.0, 2.0]]
    """

    def __init__(
        self,
        traits: Traits | None = None,
        max_components: int = DEFAULT_OPTIONS.max_components,
        power: float = DEFAULT_OPTIONS.power,
        correction: float = DEFAULT_OPTIONS.correction,
        grid_points: int = DEFAULT_OPTIONS.grid_points,
        chains: int = DEFAULT_SCHEDULE.chains,
        burn_in: int = DEFAULT_SCHEDULE.burn_in,
        sweeps: int = DEFAULT_SCHEDULE.sweeps,
        thin: int = DEFAULT_SCHEDULE.thin,
        threads: int = 1,
        progress: bool = False,
        random_state: RandomState = None,
        extra_sweeps: int = DEFAULT_SCHEDULE.extra_sweeps,
        prior: NeighbourMaps | None = None,
    ) -> None:
        self.traits, self.max_components = traits, max_components
        self.power, self.correction, self.grid_points = power, correction, grid_points
        self.chains, self.burn_in, self.sweeps, self.thin = chains, burn_in, sweeps, thin
        self.threads, self.progress, self.random_state = threads, progress, random_state
        self.extra_sweeps, self.prior = extra_sweeps, prior

    def fit(self, angles: Any, contexts: Any = None) -> Self:
        """Fit the maps to `angles` of shape (n_rows, 2) and `contexts` of shape (n_rows, 3)."""
        definition = self._build_definition()
        data = Observations.encode(
            angles, [[""] * 3] * len(angles) if contexts is None else contexts, self.prior
        )
        validate_data(self, angles, skip_check_array=True)
        self._context_names = list(getattr(contexts, "columns", ()))
        self.maps_ = self._fit_definition(definition, data)
        return self

    def score_samples(self, angles: Any, contexts: Any = None) -> Floats:
        """Return log densities of shape (n_rows,), in nats per square radian."""
        return self._evaluate(angles, contexts)[0]

    def score(self, angles: Any, contexts: Any = None) -> float:
        """Return the mean of `score_samples`."""
        return float(self.score_samples(angles, contexts).mean())

    def gradient(self, angles: Any, contexts: Any = None) -> Floats:
        """Return the log density's derivatives per radian, of shape (n_rows, 2)."""
        return self._evaluate(angles, contexts)[1]

    def predict(self, contexts: Any = None) -> Floats:
        """Return each context's mode, to the nearest grid point, with shape (n_rows, 2)."""
        codes, points = self._encode_contexts(contexts), self.maps_.points
        distinct, inverse = np.unique(codes, axis=0, return_inverse=True)
        modes = np.array([self.maps_.evaluate_grid(row[None]).argmax() for row in distinct])
        return get_grid_axis(points).take(np.column_stack(np.divmod(modes[inverse], points)))

    def sample(self, contexts: Any = None, repeats: int = 1, random_state: Any = None) -> Floats:
        """Draw `repeats` consecutive rows for each context, with shape (n_rows * repeats, 2)."""
        codes = np.repeat(self._encode_contexts(contexts), repeats, axis=0)
        return self.maps_.draw(codes, np.random.default_rng(random_state))

    def _evaluate(self, angles: Any, contexts: Any) -> tuple[Floats, Floats]:
        codes = self._encode_contexts(contexts)
        validate_data(self, angles, reset=False, skip_check_array=True)
        return self.maps_.log_density_and_gradient(angles, codes)

    def _encode_contexts(self, contexts: Any) -> Ints:
        check_is_fitted(self, "maps_")
        names, expected = list(getattr(contexts, "columns", ())), vars(self).get("_context_names")
        if names and expected and names != expected:
            raise ValueError(f"contexts must have the columns {expected}, as in fit; got {names}.")
        return self.maps_.encode([[""] * 3] if contexts is None else contexts)

    def _build_definition(self) -> HdpMixtureDefinition:
        for name, value_type, minimum, maximum in (
            ("max_components", Integral, 2, 2000),
            ("grid_points", Integral, 36, 288),
            ("power", Real, 0, 1),
            ("correction", Real, 0, 10),
        ):
            value: Any = getattr(self, name)
            if not (isinstance(value, value_type) and minimum <= value <= maximum):  # type: ignore[operator]
                noun = "an integer" if value_type is Integral else "a number"
                raise ValueError(f"{name} must be {noun} in [{minimum}, {maximum}]; got {value!r}.")
        if self.traits is not None and (
            len(self.traits) != 3
            or not all(np.isfinite(list(vectors.values())).all() for vectors in self.traits)
        ):
            raise ValueError("traits must be three mappings from a label to a finite vector.")
        options = {name: getattr(self, name) for name in DEFAULT_OPTIONS._fields}
        return HdpMixtureDefinition(**options, traits=self.traits, prior=self.prior)
