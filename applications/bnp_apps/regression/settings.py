"""The regression pipeline's settings."""

from pydantic import Field

from bnp_apps.common.io.table_settings import ColumnName, TableSettings


class DateSettings(TableSettings):
    date_format: str | None = Field(
        None,
        description="The format of ambiguous dates, such as %d/%m/%Y.",
    )


class PrepareSettings(DateSettings):
    target: ColumnName | None = Field(
        None, description="The column to predict; by default the last numeric one."
    )
    columns: list[ColumnName] | None = Field(
        None,
        description="The inputs. By default the other numbers and dates, except identifiers.",
    )
    kernel: str | None = Field(
        None,
        max_length=2000,
        description="scikit-learn kernels, such as `4 * RBF(10) + WhiteKernel(0.1)`, with dates in "
        "years. By default a trend and any periods are found.",
    )
