"""Running text as sentences of Penn-style tokens, through NLTK, with no download."""

import re
from collections.abc import Sequence
from itertools import chain

# Punkt learns a text's abbreviations from the text itself, which a short one cannot teach.
_ABBREVIATIONS = ("mr", "mrs", "ms", "dr", "prof", "st", "jr", "sr", "vs", "e.g", "i.e", "u.s")
_TRAINING_CHARACTERS = 200_000
_TYPOGRAPHY = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "—": " -- ", "…": "..."})


def locate_sentences(text: str) -> list[tuple[int, list[str]]]:
    """Each sentence's first line, counted from 0, and its tokens. A blank line always ends one."""
    from nltk.tokenize import punkt  # slow to import

    text = text.translate(_TYPOGRAPHY)
    parameters = punkt.PunktTrainer(text[:_TRAINING_CHARACTERS]).get_params()
    parameters.abbrev_types.update(_ABBREVIATIONS)
    splitter = punkt.PunktSentenceTokenizer(parameters)
    lines, sentences, line, position = [], [], 0, 0
    for paragraph in re.finditer(r"\S.*(?:\n[^\S\n]*\S.*)*", text):
        for first, last in splitter.span_tokenize(paragraph[0]):
            line += text.count("\n", position, paragraph.start() + first)
            position = paragraph.start() + first
            lines.append(line)
            sentences.append(paragraph[0][first:last])
    return [(line, tokens) for line, tokens in zip(lines, tokenize_sentences(sentences)) if tokens]


def tokenize_sentences(sentences: Sequence[str]) -> list[list[str]]:
    """What NLTK's word tokenizer gives for each, though it sees most distinct words only once.

    Its rules look past a space only at a sentence's two ends, and there only at punctuation.
    """
    from nltk.tokenize import NLTKWordTokenizer

    tokenize = NLTKWordTokenizer().tokenize
    split = [sentence.split() for sentence in sentences]
    for words in split:
        if words and words[-1].endswith(".") and words[-1][-2:-1].isalnum():
            words[-1:] = words[-1][:-1], "."
    distinct = [word for word in {*chain.from_iterable(split)} if "\0" not in word]
    pieces = " ".join(tokenize(" \0 ".join(["", *distinct, ""]))).split("\0")[1:]
    tokens = dict(zip(distinct, map(str.split, pieces)))

    def tokenize_sentence(sentence: str, words: list[str]) -> list[str]:
        is_plain = words and words[0][0].isalnum() and "\0" not in sentence
        if is_plain and (words[-1][-1].isalnum() or words[-1] == "."):
            return [*chain.from_iterable(map(tokens.__getitem__, words))]
        return list(tokenize(" ".join(sentence.split())))

    return list(map(tokenize_sentence, sentences, split))
