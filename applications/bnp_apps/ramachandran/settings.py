"""The settings of the ramachandran pipeline."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from bnp_apps.common.io.table_settings import TableSettings
from bnp_apps.common.settings import SeedSettings, Settings
from bnp_core.models.hdp_mixture import DEFAULT_OPTIONS

STRUCTURE_SUFFIXES = (".pdb", ".ent", ".pdb1", ".cif", ".mmcif", ".bcif")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
SEQUENCE_SUFFIXES = (".fasta", ".fa", ".faa")
TRAJECTORY_SUFFIXES = (".xtc", ".dcd", ".trr", ".gro")
BUILTIN_REFERENCE = "builtin:reference"


class Read(TableSettings):
    angle_unit: Literal["auto", "degrees", "radians"] = Field(
        "auto",
        description="The unit of angles in tables. `auto` is degrees, but refuses a table whose "
        "angles are all small enough to be radians.",
    )
    b_column: Literal["auto", "b_factor", "plddt"] = Field(
        "auto",
        description="What a structure's B-factor column holds; `auto` detects it in each file.",
    )
    pdb_server: str = Field(
        "https://files.wwpdb.org",
        pattern=r"^https?://",
        description="The wwPDB archive, or a mirror of it, from which PDB ids are fetched.",
    )
    topology: Path | None = Field(
        None, description="For trajectories: a PDB, GRO, PSF or prmtop file with the same atoms."
    )


class Apply(Read):
    contours: Literal["reference", "fitted"] = Field(
        "reference",
        description="Where percentiles and verdicts come from: the built-in reference, or the "
        "model's own maps, which are only as good as its training structures.",
    )
    plots: bool = Field(
        True, description="Write each structure's plot, and pages up to `max_pages`."
    )
    max_pages: int = Field(
        100, ge=0, description="How many structures get an HTML page, the worst first."
    )
    max_trajectory_rows: int = Field(
        50_000, ge=0, description="A trajectory with more residues × frames is not in residues.csv."
    )
    temperature: float = Field(300.0, gt=0, description="Of exported CMAP energies, in kelvin.")


class Prior(Settings):
    prior: Literal["reference", "none"] = Field(
        "reference", description="The maps that the data update: the built-in reference, or none."
    )


class Prepare(Read, Prior):
    residues: Literal["all", "loop"] = Field(
        "all", description="Which residues to fit: `loop` leaves out α helices and β strands."
    )
    max_b_factor: float | None = Field(
        40.0,
        gt=0,
        description="Residues with a backbone B-factor above this are not fitted; null keeps them.",
    )
    min_plddt: float = Field(
        70.0,
        ge=0,
        le=100,
        description="Predicted residues less confident than this are not fitted.",
    )
    keep_partial: bool = Field(
        False, description="Also fit residues whose backbone has alternate or partial occupancy."
    )
    models: Literal["first", "all"] = Field(
        "first", description="Which models of an ensemble or a trajectory to fit."
    )


class Sample(Prior):
    max_components: int = Field(
        DEFAULT_OPTIONS.max_components,
        ge=2,
        le=2000,
        description="How far the truncation may grow during burn-in.",
    )


class Finish(Sample):
    power: float = Field(
        DEFAULT_OPTIONS.power,
        ge=0,
        le=1,
        description="The power on each side's HDP density, relative to the type's.",
    )
    correction: float = Field(
        DEFAULT_OPTIONS.correction,
        ge=0,
        le=10,
        description="The prior scale of the neighbour effects that residue types share. 0, with "
        "`power: 1`, gives the plain product left × right ÷ type.",
    )
    grid_points: int = Field(
        DEFAULT_OPTIONS.grid_points,
        ge=36,
        le=288,
        description="Spline knots along each angle of the saved maps.",
    )
    grids: bool = Field(True, description="Write the one-neighbour maps as arrays, in maps.npz.")
    ndrd: bool = Field(False, description="Write them as NDRD text too, in ndrd.txt (270 MB).")


class Baselines(Prepare, SeedSettings):
    pass


REMOTE_PATTERN = r"(?:(?i:pdb_)[A-Za-z0-9]{8}|[1-9][A-Za-z0-9]{3})"
