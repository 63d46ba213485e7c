"""scikit-learn's Gaussian mixtures, on the continuous columns, with missing values at the mean."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.messages import log_note
from bnp_apps.common.results import Sources
from bnp_apps.mixture.prepare import read_encoded_columns
from bnp_apps.mixture.records import Clustering, EncodedRows
from bnp_apps.mixture.settings import BaselineSettings
from bnp_core.arrays import Bools, Floats
from bnp_core.families.standardizer import Standardizer
from bnp_core.inference.mixture.family_selection import infer_column_type

_MAX_COMPONENTS, _ROWS_PER_COMPONENT, _MAX_SIZES_WITHOUT_IMPROVEMENT = 40, 20, 4
# A search on 60,000 rows takes two minutes.
_SEARCH_ROWS, _REFINEMENT_ROWS, _REFINEMENT_ITERATIONS = 10_000, 100_000, 10


def run_baselines(
    data: EncodedRows, sources: Sources, settings: BaselineSettings, threads: int
) -> list[Clustering]:
    is_continuous = find_continuous_columns(data)
    is_used = is_continuous if is_continuous.any() else ~is_continuous
    values = data.values[:, is_used]
    standardizer = Standardizer.from_data(values)
    rows = np.nan_to_num(standardizer.standardize(values))
    complete = rows[~np.isnan(values).any(axis=1)]
    # Imputed values would form clusters of their own, so prefer the complete rows.
    training = complete if len(complete) > 0.8 * len(rows) else rows
    max_components = int(np.clip(len(training) // _ROWS_PER_COMPONENT, 2, _MAX_COMPONENTS))
    if is_subsampled := len(training) > _SEARCH_ROWS:
        training = np.random.default_rng(settings.seed).permutation(training)[:_REFINEMENT_ROWS]
        log_note(
            f"The baselines are fitted to {_SEARCH_ROWS:,} random rows, and then take up to "
            f"{_REFINEMENT_ITERATIONS} more steps on {len(training):,}."
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        variational = BayesianGaussianMixture(
            n_components=max_components, max_iter=300, random_state=settings.seed
        )
        models = {
            "EM, size by BIC": _select_by_bic(
                training[:_SEARCH_ROWS], max_components, settings.seed
            ),
            "variational Dirichlet process": variational.fit(training[:_SEARCH_ROWS]),
        }
        for model in models.values() if is_subsampled else ():
            model.set_params(warm_start=True, max_iter=_REFINEMENT_ITERATIONS).fit(training)
    test = standardizer.standardize(read_test_rows(sources.test, data, settings)[:, is_used])
    return [
        Clustering(
            name,
            model.predict(rows),
            model.score_samples(test) - np.log(standardizer.scales).sum()
            if len(test)
            else np.zeros(0),
        )
        for name, model in models.items()
    ]


def _select_by_bic(rows: Floats, max_components: int, seed: int) -> GaussianMixture:
    models: list[GaussianMixture] = []
    scores: list[float] = []
    while len(models) < max_components and (
        not scores or len(scores) - np.argmin(scores) <= _MAX_SIZES_WITHOUT_IMPROVEMENT
    ):
        models.append(GaussianMixture(len(models) + 1, n_init=3, random_state=seed).fit(rows))
        scores.append(models[-1].bic(rows))
    return models[int(np.argmin(scores))]


def find_continuous_columns(data: EncodedRows) -> Bools:
    """Return a mask of the columns for which a Gaussian density is meaningful."""
    pairs = zip(data.columns, map(infer_column_type, data.values.T))
    return np.array(
        [column not in data.levels and column_type == "continuous" for column, column_type in pairs]
    )


def read_test_rows(inputs: list[Input], data: EncodedRows, settings: TableSettings) -> Floats:
    """Return the rows whose continuous columns are complete, with NaN in the other columns."""
    is_continuous = find_continuous_columns(data)
    if not inputs or not is_continuous.any():
        return data.values[:0]
    values = read_encoded_columns(inputs, data.columns, data.levels, settings).values
    return np.where(is_continuous, values, np.nan)[~np.isnan(values[:, is_continuous]).any(axis=1)]
