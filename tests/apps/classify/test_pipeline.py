import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnp_apps import load_model, save_model
from bnp_apps.cli import main
from bnp_apps.common.io.documents import split_words
from bnp_apps.common.io.word_ids import encode_corpus
from bnp_core import BetaProcessClassifier
from bnp_core.corpus import Corpus
from harness.interfaces import SAVED_MODELS, assert_interfaces_agree, run_bnp

THEMES = {"=fruit": ["apple", "pear", "plum", "fig"], "sport": ["goal", "team", "match", "coach"]}
RNG = np.random.default_rng(0)
LABELS = ["=fruit"] * 20 + ["sport"] * 3
DOCUMENTS = [
    [*RNG.choice(THEMES[label], 3), *RNG.choice(["the", "of", "and"], 2)] for label in LABELS
]


PIECES = [*"aB'’ \t\n.Σé\u0301\u00a0", "'s", "<unk>", "<s>", "</s>", "word"]


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8")).map("".join)))
def test_word_ids_are_those_of_each_document_read_alone(texts):
    documents = list(map(split_words, texts))
    vocabulary, corpus = encode_corpus(texts)
    assert vocabulary == sorted({word for words in documents for word in words})
    for words, actual in ((vocabulary, corpus), encode_corpus(texts, [*vocabulary[::2], "zz"])):
        assert all(map(np.array_equal, actual, Corpus.from_words(documents, words)))


def test_the_saved_model_opens(tmp_path):
    (tmp_path / "new.jsonl").write_text(
        "\n".join(json.dumps({"text": " ".join(words)}) for words in THEMES.values())
    )
    saved = SAVED_MODELS / "classify"
    assert (
        main(["classify", "apply", str(saved), str(tmp_path / "new.jsonl"), "--out", str(tmp_path)])
        == 0
    )
    actual = pd.read_csv(tmp_path / "new.predictions.csv")
    assert actual.label.tolist() == ["'=fruit", "sport"] and (actual.probability > 0.8).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text\nsome words\n", "no column is named label"),
        ("text,label\nsome words,a\nmore,\n", "1 classes"),
        ("text,label\n1,a\n2,b\n", "no words"),
    ],
)
def test_unusable_examples_are_refused(tmp_path, capsys, text, message):
    (tmp_path / "t.csv").write_text(text)
    assert main(["classify", "fit", str(tmp_path / "t.csv"), "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err


def test_the_estimator_the_command_and_the_workflow_agree(tmp_path):
    path = tmp_path / "a.csv"
    pd.DataFrame({"text": map(" ".join, DOCUMENTS), "label": LABELS}).to_csv(path, index=False)
    estimator = BetaProcessClassifier(random_state=0).fit(DOCUMENTS, LABELS)
    assert_interfaces_agree("classify", [path], estimator, tmp_path)
    actual = load_model(tmp_path / "fit").predict_proba(["The FIG."])
    assert np.array_equal(actual, estimator.predict_proba([["the", "fig"]]))


def test_a_model_of_a_matrix_keeps_its_columns_classes_and_rule(tmp_path):
    counts, labels = RNG.poisson([0, 1, 1, 0, 1, 0], (20, 6)), np.arange(20) % 2
    estimator = BetaProcessClassifier(calibrated=False, random_state=0).fit(counts, labels)
    save_model(estimator, tmp_path)
    loaded = load_model(tmp_path)
    assert np.array_equal(loaded.predict_proba(counts), estimator.predict_proba(counts))
    assert loaded.classes_.tolist() == [0, 1]


def test_equal_numbers_are_one_class_and_na_is_no_class(tmp_path, capsys):
    labels = [0, 0.0, 1, 1.0, "1.0", np.nan, None, "NA"]
    records = [json.dumps({"text": "fig plum", "label": label}) for label in labels]
    (tmp_path / "a.jsonl").write_text("\n".join(records))
    assert run_bnp("classify", "fit", tmp_path / "a.jsonl", "--out", tmp_path / "out") == 0
    assert load_model(tmp_path / "out").classes_.tolist() == ["0", "1"]
    assert "lines 6, 7, 8" in capsys.readouterr().err


def test_an_empty_document_keeps_its_row_and_gets_no_label(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("id,text\na,fig plum\n,\nb,\nc,goal team match\n")
    arguments = SAVED_MODELS / "classify", tmp_path / "a.csv", "--out", tmp_path / "out"
    assert run_bnp("classify", "apply", *arguments) == 0
    actual = pd.read_csv(tmp_path / "out/a.predictions.csv").fillna("").drop(columns="probability")
    expected = [["'=fruit", 2, "a"], ["", 3, ""], ["", 4, "b"], ["sport", 5, "c"]]
    assert actual.to_numpy().tolist() == expected and "line 4" in capsys.readouterr().err
