"""The classify pipeline's settings."""

from typing import Literal

from pydantic import Field

from bnp_apps.common.io.table_settings import ColumnName, TableSettings
from bnp_apps.common.settings import Settings


class TextSettings(TableSettings):
    text_column: ColumnName = Field(
        "text", description="The column or key with each document's text."
    )


class LabelSettings(TextSettings):
    label_column: ColumnName = Field(
        "label", description="The column or key with each document's class."
    )


class RuleSettings(Settings):
    rule: Literal["calibrated", "posterior"] = Field(
        "calibrated",
        description="`posterior` is the model's own, which takes words as independent and is "
        "overconfident. `calibrated` weighs the same word rates by leave-one-out accuracy.",
    )


class ApplySettings(RuleSettings, TextSettings):
    pass
