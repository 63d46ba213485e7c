"""Treebanks as projects write them, and what is refused."""

import gzip

import nltk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.messages import InputError, collect_notes
from bnp_apps.parsing.penn import format_tree
from bnp_apps.parsing.read import MAX_DEPTH, read_sentences, read_treebanks
from bnp_core.models.hdp_pcfg.binarization import flatten_trees, mirror_trees
from bnp_core.models.hdp_pcfg.nltk_trees import from_nltk, to_nltk
from core.models.hdp_pcfg.reference_implementation import parse_tree

CLEAN = "(ROOT (S (NP (D the) (N cat)) (VP (V sat))))"


@pytest.fixture(scope="module")
def write_file(tmp_path_factory):
    directory = tmp_path_factory.mktemp("treebanks")

    def write_file(text, name="trees.mrg"):
        (directory / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return directory / name

    return write_file


def read_lines(path, encoding="utf-8"):
    return [format_tree(tree) for tree in read_treebanks([Input("trees", path)], encoding)]


@pytest.mark.parametrize(
    "text",
    [
        "(S (NP (D the) (N cat)) (VP (V sat)))",
        "((S(NP(D the)(N cat))(VP(V sat))))",
        "( (ID story) (S (NP (D the) (N cat)) (VP (V sat))))",
        "(S (NP (D the) (N cat)) (VP (V sat)) (ID story,1))",
        "(TOP (S (NP (D the) (N cat)) (VP (V sat))))",
        "\ufeff\r\n( (S \r\n  (NP-SBJ-1 (D the) (N cat) )\r\n\t(VP=2 (V sat) \r\n"
        "    (S (NP (-NONE- *-1) ) (VP (-NONE- *?*))))))",
        "(\n  (S\n    (NP-SUJ (D the el) (N cat gato))\n    (NP.e *0*)\n    (VP (V sat sit))))",
        "( (CODE <TURN>))\n( (S (CODE (X <b>)) (NP (D the) (N cat)) (VP (V sat))))",
        "( (S-MAT (NP-SBJ *pro*) (C 0) (NP;*SBJ* (D the) (N;{CAT} cat)) (CONJ *)\n"
        "    (VP (NP-OB1 *を*) (V sat)))\n  (ID 1_story;JP))",
        f"My trees, 2024\n*x* Copyright (C) *x*\n# sentence (1)\n<S ID=1>\n{CLEAN}\n</S>",
    ],
)
def test_each_dialect_gives_the_clean_tree(write_file, text):
    assert read_lines(write_file(text)) == [CLEAN]


def test_words_that_only_look_like_markup_are_kept(write_file):
    text = "(ROOT (NP (SYM *) (CD 0) (FW *skola) (ID x) (-LRB- -LRB-) (CD 1\u00a0000) (# #)))"
    assert read_lines(write_file(text)) == [text]


def test_what_is_skipped_is_counted(write_file):
    with collect_notes() as notes:
        read_lines(write_file(f"A title\n( (CODE <TURN>))\n{CLEAN}\n"))
    assert [note.split(": ")[1][:15] for note in notes] == ["skipped 1 lines", "skipped 1 trees"]


def test_compression_and_encodings(write_file):
    path = write_file(gzip.compress("(S (V anunció))".encode("latin-1")), "trees.tbf.gz")
    assert read_lines(path, "latin-1") == ["(ROOT (S (V anunció)))"]
    with pytest.raises(InputError, match="`encoding` setting"):
        read_lines(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "empty"),
        ("( (CODE x))", "no tree with words"),
        ("The cat (a tabby) sat.", "plain text"),
        (f"{CLEAN}\n{CLEAN[:-1]}\n{CLEAN})\n", "line 2: the brackets are unbalanced"),
        (f"{CLEAN}\n\n{CLEAN})", "line 3: the brackets are unbalanced"),
        (f"{CLEAN}\n{CLEAN[:20]}", "line 2: the brackets are unbalanced"),
        ("(S (NP the (N cat)))", "line 1: in this tree the word 'the' has no tag"),
        ("(S (NP the old cat) (V sat))", "line 1: in this tree the word 'the' has no tag"),
        ("(S (NP (cat)) (V sat))", r"line 1: in this tree \(cat\) has no word or no tag"),
        ("(A " * (MAX_DEPTH + 1), "deep"),
        ("#1:1.[4257] NP(Head:Neu:一)#。(PERIODCATEGORY)", "Sinica"),
        ("# text = Hi\n1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n", "CoNLL"),
        ("#FORMAT 4\n#BOS 1\nHi ITJ -- -- 0", "NEGRA"),
        ('<?xml version="1.0"?>\n<corpus/>', "XML"),
        ("ID=1\n(<T S 0 1> (<L N NN NN cat N>) )", "CCGbank"),
        ("(ROOT (S (VP (V 0=is) (J 2=rich)) (N 1=John)))", "discontinuous"),
        ('{"tree": "(S (N cat))"}', "JSON"),
    ],
)
def test_refusals_name_the_cause(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_lines(write_file(text))


def test_text_is_told_from_treebanks_whatever_its_name(write_file):
    text = write_file("( ( a ) b )\n\n(see (below) too)\n", "a.txt")
    assert read_sentences(text, "utf-8", "auto") == [
        (1, ["(", "(", "a", ")", "b", ")"]),
        (3, ["(see", "(below)", "too)"]),
    ]
    assert read_sentences(write_file(f"\n{CLEAN}", "a.txt"), "utf-8", "auto") == [
        (2, ["the", "cat", "sat"])
    ]
    prose = read_sentences(write_file("Dr. Lee can't\ngo. We can.", "a.txt"), "utf-8", "prose")
    assert prose == [(1, ["Dr.", "Lee", "ca", "n't", "go", "."]), (2, ["We", "can", "."])]


WORDS = st.text(st.characters(categories=["L", "N", "S"]), min_size=1, max_size=4)
TREES = st.recursive(
    st.builds(lambda tag, word: nltk.Tree(tag, [word]), st.sampled_from(["N", "$", "."]), WORDS),
    lambda subtrees: st.builds(
        nltk.Tree, st.sampled_from("ABC"), st.lists(subtrees, min_size=1, max_size=3)
    ),
)


@given(st.lists(TREES, min_size=1, max_size=2), st.integers(10, 200))
def test_any_tree_survives_writing_and_reading(write_file, children, margin):
    original = nltk.Tree("ROOT", children)
    (line,) = read_lines(write_file(original.pformat(margin)))
    assert nltk.Tree.fromstring(line) == original == to_nltk(from_nltk(original))
    flat = flatten_trees([parse_tree(line)] * 2)
    assert all(map(np.array_equal, mirror_trees(mirror_trees(flat)), flat))


@given(st.lists(st.sampled_from(["(", ")", "(ID", "(S", "a", "*", "0", "\n", "(-NONE-", "#"])))
def test_any_token_sequence_is_read_or_refused(write_file, pieces):
    try:
        lines = read_lines(write_file(" ".join(pieces)))
    except InputError:
        return
    assert all(nltk.Tree.fromstring(line).leaves() for line in lines)


def test_nltk_trees_are_normalized_as_files_are():
    text = "( (S (NP-SBJ-1 (D the) (N cat)) (VP=2 (V sat) (S (NP (-NONE- *-1))))))"
    assert format_tree(from_nltk(nltk.Tree.fromstring(text))) == CLEAN
    with pytest.raises(ValueError, match="only child"):
        from_nltk(nltk.Tree.fromstring("(S (NP the (N cat)))"))
