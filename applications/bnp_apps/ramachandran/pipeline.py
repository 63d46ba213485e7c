"""The stages of the ramachandran pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bnp_apps.common.pipeline import Pipeline, StageSettings, Values
from bnp_apps.ramachandran.settings import (
    BUILTIN_REFERENCE,
    REMOTE_PATTERN,
    SEQUENCE_SUFFIXES,
    STRUCTURE_SUFFIXES,
    TABLE_SUFFIXES,
    TRAJECTORY_SUFFIXES,
    Apply,
    Baselines,
    Finish,
    Prepare,
    Sample,
)
from bnp_core.models.hdp_mixture import DEFAULT_OPTIONS, DEFAULT_SCHEDULE

if TYPE_CHECKING:
    from bnp_apps.common.claims.claim import Claim
    from bnp_apps.common.io.inputs import Input
    from bnp_apps.common.io.saved_model import SavedModel
    from bnp_apps.common.io.serialization import SavedFields
    from bnp_apps.common.report.content import Report
    from bnp_apps.common.results import Fit, Outcome, Sources
    from bnp_apps.ramachandran.baselines import Comparison
    from bnp_apps.ramachandran.model import Model
    from bnp_apps.ramachandran.prepare import TrainingData
    from bnp_core.inference.chains import Sampler


class RamachandranPipeline(Pipeline["TrainingData", "Model", "Comparison | None"]):
    """Densities of backbone angles, and the validation of structures against them."""

    name = "ramachandran"
    suffixes = STRUCTURE_SUFFIXES + TABLE_SUFFIXES + SEQUENCE_SUFFIXES + TRAJECTORY_SUFFIXES
    remote_pattern = REMOTE_PATTERN
    not_inherited = ("angle_unit", "pdb_server", "b_column", "topology")
    estimator_names = ("TorusHDPMixture",)
    memory_mb_per_mb = 100.0
    minutes_per_mb = 1.0
    stage_settings = StageSettings(
        prepare=Prepare,
        sample=Sample,
        finish=Finish,
        apply=Apply,
        baselines=Baselines,
        report=Finish,
    )
    schedule = DEFAULT_SCHEDULE

    @property
    def model_type(self) -> tuple[type[Model], SavedFields]:
        from bnp_apps.ramachandran.saved_format import MODEL_TYPE

        return MODEL_TYPE

    def prepare(self, inputs: list[Input], settings: Prepare, threads: int) -> TrainingData:
        from bnp_apps.ramachandran.prepare import prepare_residues

        return prepare_residues(inputs, settings, threads)

    def build_sampler(
        self, data: TrainingData, settings: Sample, threads: int
    ) -> Sampler[Any, Any]:
        from bnp_apps.ramachandran.reference import get_prior
        from bnp_core.models.hdp_mixture.definition import HdpMixtureDefinition

        definition = HdpMixtureDefinition(settings.max_components, prior=get_prior(settings.prior))
        return definition.build_sampler(data.observations)

    def finish(
        self,
        fits: list[Fit[TrainingData, Any, Any]],
        settings: Finish,
        directory: Path,
        threads: int,
    ) -> Model:
        from bnp_apps.ramachandran.finish import finish_fit

        return finish_fit(fits[0], settings, directory, threads)

    def apply(
        self, model: Model, inputs: list[Input], settings: Apply, directory: Path, threads: int
    ) -> None:
        from bnp_apps.ramachandran.apply import apply_model

        apply_model(model, inputs, settings, directory, threads)

    def run_baselines(
        self, data: TrainingData, sources: Sources, settings: Baselines, threads: int
    ) -> Comparison | None:
        from bnp_apps.ramachandran.baselines import run_baselines

        return run_baselines(data, sources, settings, threads)

    def build_report(
        self, outcome: Outcome[TrainingData, Model, Comparison | None], settings: Finish
    ) -> Report:
        from bnp_apps.ramachandran.report import build_report

        return build_report(outcome, settings)

    def to_estimator(self, model: Model, values: Values) -> Any:
        from bnp_apps.ramachandran.amino_acids import TRAITS
        from bnp_apps.ramachandran.reference import get_prior
        from bnp_core.models.hdp_mixture.estimator import TorusHDPMixture

        estimator = TorusHDPMixture(TRAITS, *(values[key] for key in DEFAULT_OPTIONS._fields))
        estimator.prior = get_prior(values["prior"])
        estimator.maps_, estimator.saved_model_ = model.maps, model
        return estimator

    def from_estimator(self, estimator: Any) -> tuple[Model, Values]:
        from bnp_apps.ramachandran.model import Model

        settings = {key: getattr(estimator, key) for key in DEFAULT_OPTIONS._fields}
        settings["prior"] = "none" if estimator.prior is None else "reference"
        # A loaded model keeps its contours and subset until it is refitted.
        model = getattr(estimator, "saved_model_", None)
        if model is None or model.maps is not estimator.maps_:
            model = Model.from_maps(estimator.maps_, "all")
        return model, settings | {"residues": model.subset}

    def open_other_model(self, source: Path) -> SavedModel | None:
        from bnp_apps.common.io.saved_model import SavedModel
        from bnp_apps.ramachandran.model import Model

        if str(source) != BUILTIN_REFERENCE:
            return None
        return SavedModel(Model.load(BUILTIN_REFERENCE), {"prior": "none"})

    def list_claims(self) -> Sequence[Claim]:
        from bnp_apps.ramachandran.claims import CLAIMS

        return CLAIMS


PIPELINE = RamachandranPipeline()
