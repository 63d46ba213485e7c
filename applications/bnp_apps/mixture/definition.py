"""The model definition that the settings describe."""

from collections.abc import Iterator
from contextlib import contextmanager

from bnp_apps.common.io.numeric import Rows
from bnp_apps.common.messages import InputError
from bnp_apps.mixture.records import EncodedRows
from bnp_apps.mixture.settings import ModelSettings
from bnp_core.inference.mixture.family_selection import FamilyOptions
from bnp_core.inference.mixture.sampler import MixtureSampler
from bnp_core.models.mixture.definition import MixtureDefinition
from bnp_core.processes.partitions import PartitionPrior


def build_definition(data: EncodedRows, settings: ModelSettings) -> MixtureDefinition:
    text_columns = list(map(data.columns.index, data.levels))
    options = FamilyOptions(settings.family, settings.covariance, text_columns)
    return MixtureDefinition(options, PartitionPrior(settings.prior, settings.components))


def build_sampler(data: EncodedRows, settings: ModelSettings) -> MixtureSampler:
    if data.levels and settings.family not in ("auto", "categorical", "bernoulli"):
        cause = f"the family {settings.family} cannot model the text in {', '.join(data.levels)}"
        raise InputError(", ".join(data.sizes), cause, "Set `columns`, or set `family` to auto.")
    with report_invalid_data(data):
        return build_definition(data, settings).build_sampler(data.values)


@contextmanager
def report_invalid_data(rows: Rows) -> Iterator[None]:
    """Convert a family's rejection of a value, such as a negative count, to an `InputError`."""
    try:
        yield
    except ValueError as error:
        remedy = "Correct the value, or fit with another `family`."
        raise InputError(", ".join(rows.sizes), str(error).rstrip("."), remedy) from None
