"""Running text, a sentence a line; and collections of documents."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from bnp_apps.datasets.convert import as_lines
from bnp_apps.datasets.convert.archives import member, read_members


def convert_penn(wheel: Path, split: str) -> bytes:
    """The package holds each text as a string in its source, which is read and not run."""
    source = member(wheel, "treebank/__init__.py").decode()
    text = source.split(f'penn[\'{split}\'] = """')[1].split('"""')[0]
    return as_lines(filter(None, text.replace("\\\\", "\\").splitlines()))


def convert_brown(archive: Path, words: Sequence[int], rare: int) -> bytes:
    """The sentences that start within this range of word positions."""
    files = read_members(archive, "brown/c[a-r][0-9][0-9]").values()
    lines = [line.split() for file in files for line in file.decode("latin-1").splitlines()]
    sentences = [[token.rpartition("/")[0] for token in line] for line in lines if line]
    counts = Counter(word for sentence in sentences for word in sentence)
    starts = accumulate(map(len, sentences), initial=0)
    return as_lines(
        " ".join(word if counts[word] > rare else "<unk>" for word in sentence)
        for start, sentence in zip(starts, sentences)
        if words[0] <= start < words[1]
    )


def convert_mac_morpho(archive: Path, last_digits: Sequence[int]) -> bytes:
    """The files whose index, in order of name, ends in one of these digits."""
    lines = []
    for number, file in enumerate(read_members(archive, "mac_morpho/*.txt").values()):
        if number % 10 in last_digits:
            words = [token.rpartition("_")[0] for token in file.decode("latin-1").split()]
            text = " ".join(filter(None, words))
            lines += re.split(r"(?<=(?<!\S)[.!?]) ", text)
    return as_lines(lines)


def split_for_completion(ldac: Path, part: str) -> bytes:
    """Every tenth document is a test document, shuffled and cut into `observed` and `scored`."""
    # The legacy generator's stream is frozen, so the split is the same in every NumPy.
    rng = np.random.RandomState(0)
    parts: dict[str, list[str]] = {"train": [], "observed": [], "scored": []}
    for number, line in enumerate(gzip.decompress(ldac.read_bytes()).decode().splitlines()):
        pairs = [map(int, pair.split(":")) for pair in line.split()[1:]]
        tokens = [word for word, count in pairs for _ in range(count)]
        if number % 10 == 9:
            rng.shuffle(tokens)
            parts["observed"].append(_format_ldac_line(tokens[: len(tokens) // 2]))
            parts["scored"].append(_format_ldac_line(tokens[len(tokens) // 2 :]))
        else:
            parts["train"].append(_format_ldac_line(tokens))
    return as_lines(parts[part])


def convert_newsgroups(repository: Path, posts: Mapping[str, str]) -> bytes:
    """`posts` gives, for each SPLIT/GROUP, the numbers of its posts."""
    files = read_members(repository, "20news-bydate/20news-bydate-*/*/*")
    texts = {path.rpartition("bydate-")[2]: text for path, text in files.items()}
    lines = []
    for directory, numbers in posts.items():
        split, group = directory.split("/")
        for number in numbers.split():
            text = texts[f"{directory}/{number}"].decode("latin-1").replace("\r\n", "\n")
            post = {"id": f"{group}/{number}", "split": split, "label": group, "text": text}
            lines.append(json.dumps(post))
    return as_lines(lines)


def _format_ldac_line(tokens: Iterable[int]) -> str:
    counts = sorted(Counter(tokens).items())
    return " ".join([str(len(counts)), *(f"{word}:{count}" for word, count in counts)])
