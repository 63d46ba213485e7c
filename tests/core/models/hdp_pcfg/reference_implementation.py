"""Test helpers, and reference implementations of the kernels."""

import itertools
import re
from functools import cache

from bnp_apps.common.io.inputs import Input
from bnp_apps.parsing.penn import parse_tokens
from bnp_apps.parsing.read import read_treebanks
from harness.interfaces import ROOT

DATA = ROOT / "data" / "parsing"


def parse_tree(text):
    return parse_tokens(re.findall(r"[()]|[^\s()]+", text))


@cache
def read_bundled(name):
    return read_treebanks([Input(name, DATA / f"{name}.mrg")], "utf-8")


def enumerate_derivations(backbone, tag_scores, symbol, start, end, unary=True):
    """Every subtree with at most one unary rule a span: (symbol, start, end, rule, children)."""
    tag = symbol - backbone.num_phrases
    if end - start == 1 and 0 <= tag < backbone.num_tags and tag_scores[start, tag] > 0:
        yield symbol, start, end, -1, ()
    for rule, (parent, left, right) in enumerate(backbone.rules.tolist()):
        if parent == symbol and right < 0 and unary:
            for child in enumerate_derivations(backbone, tag_scores, left, start, end, unary=False):
                yield symbol, start, end, rule, (child,)
        elif parent == symbol and right >= 0:
            for split in range(start + 1, end):
                for children in itertools.product(
                    enumerate_derivations(backbone, tag_scores, left, start, split),
                    enumerate_derivations(backbone, tag_scores, right, split, end),
                ):
                    yield symbol, start, end, rule, children


def list_anchored_rules(derivation):
    """(rule, start, end, end of the first child) for each rule in it."""
    _, start, end, rule, children = derivation
    if children:
        yield rule, start, end, children[0][2]
    for child in children:
        yield from list_anchored_rules(child)
