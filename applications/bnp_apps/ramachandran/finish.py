"""Average the draws into maps, and export them."""

from pathlib import Path
from typing import Any

from bnp_apps.common.messages import log_note
from bnp_apps.common.results import Fit
from bnp_apps.ramachandran.amino_acids import TRAITS
from bnp_apps.ramachandran.export import write_grids, write_ndrd
from bnp_apps.ramachandran.model import Model
from bnp_apps.ramachandran.prepare import TrainingData
from bnp_apps.ramachandran.reference import get_prior
from bnp_apps.ramachandran.settings import Finish
from bnp_core.models.hdp_mixture import DEFAULT_OPTIONS
from bnp_core.models.hdp_mixture.definition import HdpMixtureDefinition
from bnp_core.models.hdp_mixture.sampler import is_saturated


def finish_fit(
    fit: Fit[TrainingData, Any, Any], settings: Finish, directory: Path, threads: int
) -> Model:
    if saturated := [state for chain in fit.chains for state in chain.state if is_saturated(state)]:
        size = max(len(state.parameters.means) for state in saturated)
        remedy = "max_components" if size == settings.max_components else "burn_in"
        log_note(
            f"Nearly all of a chain's {size} components hold residues, so the truncation may cost "
            f"some fine detail. A larger `{remedy}` lets it grow."
        )
    options = {key: getattr(settings, key) for key in DEFAULT_OPTIONS._fields}
    definition = HdpMixtureDefinition(**options, traits=TRAITS, prior=get_prior(settings.prior))
    maps = definition.summarize_chains(fit.data.observations, fit.chains, threads)
    if settings.grids:
        write_grids(maps, directory / "maps.npz")
    if settings.ndrd:
        write_ndrd(maps, directory / "ndrd.txt")
    return Model.from_maps(maps, fit.data.subset)
