"""The settings of every stage that reads a table."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from bnp_apps.common.settings import EncodingSettings

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
_CHARACTER_NAMES = {
    "comma": ",",
    "point": ".",
    "semicolon": ";",
    "space": " ",
    "pipe": "|",
    "tab": "\t",
    "\\t": "\t",
}


def _convert_number_to_string(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


# YAML parses a column name such as 2019 as a number.
ColumnName = Annotated[str, BeforeValidator(_convert_number_to_string)]


class TableSettings(EncodingSettings):
    delimiter: str | None = Field(
        default=None,
        min_length=1,
        max_length=1,
        description="A table's delimiter: one character, or `tab`, `space`, `comma`, `semicolon`. "
        "Detected by default.",
    )
    decimal: Literal[".", ","] | None = Field(
        default=None,
        description="A table's decimal mark, also as `point` or `comma`; the other one then "
        "separates thousands. Detected by default.",
    )
    header_row: int | None = Field(
        default=None,
        ge=0,
        description="The line of a table's column names, from 1, or 0 for none. "
        "Detected by default.",
    )
    sheet: ColumnName | None = Field(
        default=None,
        description="A workbook's sheet, by name or number from 1. Needed if several have data.",
    )
    missing_values: list[ColumnName] | None = Field(
        default=None,
        description="Cell values that mean missing, besides empty and `NA`, such as `[-999, '?']`. "
        "`[]` declares that codes such as 999 are data.",
    )

    @field_validator("delimiter", "decimal", mode="before")
    @classmethod
    def _resolve_character_name(cls, value: Any) -> Any:
        return _CHARACTER_NAMES.get(value, value) if isinstance(value, str) else value

    @field_validator("delimiter")
    @classmethod
    def _validate_delimiter(cls, delimiter: str | None) -> str | None:
        if delimiter and (not delimiter.isascii() or delimiter in '"\r\n\0'):
            raise ValueError("it should be an ASCII character other than a quote or a line break")
        return delimiter

    @field_validator("missing_values", mode="before")
    @classmethod
    def _wrap_scalar(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int | float) else value
