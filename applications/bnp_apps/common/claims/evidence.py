"""A config's `evidence` key: which claims an experiment bears on, and what its data are."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bnp_apps.common.claims.claim import Claim
from bnp_apps.common.messages import InputError
from bnp_apps.common.pipeline_registry import get_pipeline
from bnp_apps.common.settings import reject_unknown_keys

_REPLACED = "your own files, in place of "


class Evidence(NamedTuple):
    """The claims that an experiment tests, and a description of its data."""

    claims: list[str]
    data: str
    # Whether the data only stand in for the paper's; None if nobody has said.
    stand_in: bool | None


def get_claims(pipeline: str) -> dict[str, Claim]:
    return {claim.name: claim for claim in get_pipeline(pipeline).list_claims()}


def validate_evidence(given: Any, pipeline: str, location: str) -> Evidence:
    if not (known := get_claims(pipeline)):
        raise InputError(location, f"{pipeline} has no published claim", "Remove evidence.")
    remedy = f"Write evidence: {{claims: [{', '.join(known)}], data: a name, stand_in: true}}."
    if not isinstance(given, Mapping):
        raise InputError(location, "evidence should have keys", remedy)
    reject_unknown_keys(given, Evidence._fields, location)
    claims, data, stand_in = map(given.get, Evidence._fields)
    if not claims or not data or not isinstance(stand_in, bool | None):
        raise InputError(
            location, "evidence needs claims and data; stand_in is true or false", remedy
        )
    names = list(map(str, claims if isinstance(claims, list) else [claims]))
    reject_unknown_keys(names, known, location)
    return Evidence(names, str(data), stand_in)


def drop_data_description(given: Any) -> Any:
    """What remains true of an experiment's evidence once its files are replaced."""
    if not isinstance(given, Mapping) or "data" not in given:
        return given
    # The old name stays in the new one, since it says which experiments are judged together.
    return {
        **given,
        "data": _REPLACED + str(given["data"]).removeprefix(_REPLACED),
        "stand_in": None,
    }
