"""The mixture pipeline's settings."""

from typing import Literal

from pydantic import Field, NonNegativeInt

from bnp_apps.common.io.table_settings import ColumnName, TableSettings
from bnp_apps.common.settings import SeedSettings, Settings


class ColumnSettings(TableSettings):
    columns: list[ColumnName] | None = Field(
        None,
        description="The columns to model. By default, all that are numeric or have at most 20 "
        "repeated text values, except identifiers and constants.",
    )


class ModelSettings(Settings):
    family: Literal[
        "auto", "gaussian", "student_t", "poisson", "negative_binomial", "bernoulli", "categorical"
    ] = Field(
        "auto", description="The components' likelihood; `auto` selects one for each column type."
    )
    prior: Literal["dirichlet_process", "pitman_yor", "finite"] = Field(
        "dirichlet_process", description="The prior on partitions."
    )
    components: int = Field(
        10, ge=1, description="The number of components under the `finite` prior."
    )
    covariance: Literal["auto", "full", "diagonal", "tied", "low_rank"] = Field(
        "auto",
        description="The structure of the covariance matrices; `auto` is `low_rank` for "
        "over 10 columns with under 5 rows per column, and otherwise `full`.",
    )


class FinishSettings(ModelSettings):
    co_cluster: list[NonNegativeInt] = Field(
        [],
        max_length=5000,
        description="Write co-clustering probabilities for these rows, from 0 over all inputs.",
    )


class BaselineSettings(TableSettings, SeedSettings):
    pass


class ReportSettings(TableSettings):
    label_column: ColumnName | None = Field(
        None, description="A column of true classes, used only to score the clusters."
    )


class PrepareSettings(ColumnSettings, ReportSettings):
    """`label_column` is needed here to exclude it from the model."""
