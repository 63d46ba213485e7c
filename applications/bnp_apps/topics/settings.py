"""The topics pipeline's settings."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from bnp_apps.common.io.table_settings import ColumnName, TableSettings
from bnp_apps.common.settings import ChainSettings, Settings
from bnp_core.models.hdp_topics import DEFAULT_SMOOTHING

_MIN_SMOOTHING, _MAX_SMOOTHING = 1e-6, 1000
_Smoothing = Annotated[float, Field(ge=_MIN_SMOOTHING, le=_MAX_SMOOTHING)]


class DocumentSettings(TableSettings):
    document: Literal["auto", "file", "paragraph", "line"] = Field(
        "auto",
        description="What one document is in a text file. `auto` takes whole files if the model is "
        "fitted to tables or to 20 or more files, and lines otherwise.",
    )
    text_column: ColumnName = Field(
        "text", description="The column or key with the text, in a table or JSON."
    )


class PrepareSettings(DocumentSettings):
    stop_words: Literal["english", "none"] = Field(
        "english", description="Leave out scikit-learn's English stop words, and contractions."
    )
    min_documents: int = Field(2, ge=1, description="Leave out words in fewer documents than this.")
    max_share: float = Field(
        0.7, gt=0, le=1, description="Leave out words in more than this share of the documents."
    )
    vocabulary: Path | None = Field(
        None, description="A file with a word a line: the words to keep, or the names of LDA-C ids."
    )


class SampleSettings(Settings):
    smoothing: float | None = Field(
        DEFAULT_SMOOTHING,
        ge=_MIN_SMOOTHING,
        le=_MAX_SMOOTHING,
        description="η: more gives fewer and broader topics. `null` samples it.",
    )


class ScoringSettings(DocumentSettings):
    completions: Path | None = Field(
        None,
        description="A file with the rest of each `test` document, in order, on which perplexity "
        "is taken. Without it, each test document is split in halves at random.",
    )


class BaselineSettings(ScoringSettings, ChainSettings):
    lda_sizes: list[PositiveInt] = Field(
        [25, 100, 400], description="The numbers of topics at which LDA is compared, on `test`."
    )
    lda_smoothings: list[_Smoothing | None] = Field(
        [None],
        min_length=1,
        description="LDA is fitted with each of these η, and the best on `test` is shown. `null` "
        "samples it.",
    )


RECORD_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".ndjson")
LDAC_SUFFIXES = (".ldac", ".lda-c", ".dat")
SUFFIXES = (".txt", ".md", *RECORD_SUFFIXES, *LDAC_SUFFIXES)
