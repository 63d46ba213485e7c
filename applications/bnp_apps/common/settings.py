"""Settings: each is defined once, with its default, its allowed range and its help text."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from bnp_apps.common.messages import InputError


class Settings(BaseModel):
    """The settings that one stage may see. Only these make that stage run again.

    A stage that also needs an earlier stage's settings inherits from that stage's class. A field
    of type `Path` names a file or directory, relative to the config file.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class SeedSettings(Settings):
    seed: int = Field(default=0, ge=0, description="Fixes every random draw, at any thread count.")


class EncodingSettings(Settings):
    encoding: str = Field(
        default="utf-8", description="The encoding of text files, such as cp1252."
    )

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError("it should be an encoding that Python knows, such as cp1252") from None
        return encoding


class ChainSettings(SeedSettings):
    chains: int = Field(default=2, ge=1, le=256, description="Independent Markov chains.")
    burn_in: int = Field(
        default=100, ge=0, description="Sweeps of each chain before any draw is kept."
    )
    sweeps: int = Field(default=100, ge=1, description="Sweeps of each chain after burn-in.")
    thin: int = Field(default=1, ge=1, description="One sweep in this many is kept.")
    extra_sweeps: int = Field(
        default=0,
        ge=0,
        description="The most sweeps added to each chain while the chains disagree.",
    )


SettingsType = TypeVar("SettingsType", bound=Settings)


def validate_settings(
    settings_class: type[SettingsType], values: Mapping[str, Any], location: object
) -> SettingsType:
    """The settings of `settings_class` in `values`; an error gives the allowed range."""
    try:
        return settings_class.model_validate(values)
    except ValidationError as error:
        failure = error.errors()[0]
        rule = failure["msg"].replace("Input", "it").removeprefix("Value error, ")
        if not failure["loc"]:
            raise InputError(location, rule, "Change one of these settings.") from None
        key = str(failure["loc"][0])
        field = settings_class.model_fields[key]
        allowed = (
            f" Allowed: {bounds}."
            if (bounds := describe_allowed_range(settings_class, key))
            else ""
        )
        raise InputError(
            location, f"{key} is {failure['input']!r}, but {rule}", f"{field.description}{allowed}"
        ) from None


def describe_allowed_range(settings_class: type[Settings], key: str) -> str:
    """A number's bounds in words."""
    words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
    return " and ".join(
        f"{word} {getattr(bound, name)}"
        for bound in settings_class.model_fields[key].metadata
        for name, word in words.items()
        if hasattr(bound, name)
    )


def reject_unknown_keys(given: Iterable[object], known: Iterable[str], location: object) -> None:
    """Raise on a key that is not in `known`, naming the closest match."""
    known = sorted(known)
    for key in given:
        if key not in known:
            nearest = difflib.get_close_matches(str(key).lower(), known, 1)
            remedy = f"Did you mean {nearest[0]}?" if nearest else f"Use: {', '.join(known)}."
            raise InputError(location, f"{key!r} is not known", remedy)
