"""The output files: the grammar table of `fit`, and the parses of `apply`."""

import sys
from collections import Counter
from pathlib import Path

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.messages import log_note
from bnp_apps.common.timing import time_stage
from bnp_apps.parsing.penn import format_tree
from bnp_apps.parsing.read import Sentence, read_sentences
from bnp_apps.parsing.settings import ApplySettings
from bnp_core.models.hdp_pcfg.grammar import ParsingModel
from bnp_core.models.hdp_pcfg.parser import Parse, Parser
from bnp_core.models.hdp_pcfg.summary import describe_subsymbols

_EXPANSION_COUNT = 20
_FALLBACKS = {
    "tags": "had no tree until every word could have any tag",
    "pieces": "were too long or had no tree, so were parsed in pieces attached to ROOT",
}


def write_grammar(model: ParsingModel, directory: Path) -> None:
    """Write the subsymbols of the first grammar to grammar.csv."""
    structure, grammars, _ = model.sets[0]
    rows = [
        (symbol, number, round(share, 4), expansion, round(probability, 4))
        for symbol, number, _, share, expansions in describe_subsymbols(
            structure, grammars[0], _EXPANSION_COUNT
        )
        for expansion, probability in expansions
    ]
    header = ("symbol", "subsymbol", "share", "expansion", "probability")
    write_table(directory / "grammar.csv", dict(zip(header, zip(*rows))))


def apply_model(
    model: ParsingModel, inputs: list[Input], settings: ApplySettings, directory: Path, threads: int
) -> None:
    """Parse text, or the words of a treebank."""
    texts = [
        read_sentences(input_file.path, settings.encoding, settings.input_format)
        for input_file in inputs
    ]
    parser = Parser(model.limit_grammars(settings.grammars))
    for input_file, sentences in zip(inputs, texts):
        parses = parser.parse_sentences(
            [words for _, words in sentences], threads, sys.stderr.isatty()
        )
        _write_parses(directory, input_file.name, sentences, parses)
        for fallback, count in sorted(Counter(parse.fallback for parse in parses).items()):
            if fallback:
                cause = _FALLBACKS[fallback]
                log_note(f"{input_file.path}: {count:,} of {len(parses):,} sentences {cause}.")


@time_stage("write")
def _write_parses(
    directory: Path, name: str, sentences: list[Sentence], parses: list[Parse]
) -> None:
    trees = "".join(format_tree(parse.tree) + "\n" for parse in parses)
    (directory / f"{name}.mrg").write_text(trees, "utf-8", newline="")
    write_table(
        directory / f"{name}.sentences.csv",
        {
            "sentence": range(1, len(parses) + 1),
            "line": [sentence.line for sentence in sentences],
            "words": [len(sentence.words) for sentence in sentences],
            "fallback": [parse.fallback for parse in parses],
        },
    )
    rows = [
        (number, *bracket, round(probability, 4))
        for number, parse in enumerate(parses, 1)
        for bracket, probability in zip(parse.tree.brackets, parse.probabilities)
    ]
    header = ("sentence", "label", "start", "end", "probability")
    columns = {key: [row[index] for row in rows] for index, key in enumerate(header)}
    write_table(directory / f"{name}.brackets.csv", columns)
