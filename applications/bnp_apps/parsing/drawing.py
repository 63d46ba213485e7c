"""Trees as SVG whose words are text, so that the browser finds a font for any script."""

import unicodedata

from markupsafe import Markup

from bnp_apps.common.report.plots import GREY, PALETTE
from bnp_apps.parsing.evalb import find_unmatched
from bnp_core.models.hdp_pcfg.trees import Tree

_ROW_HEIGHT, _CHARACTER_WIDTH, _GAP = 34, 7.6, 14
_TEXT_COLOUR, _ERROR_COLOUR = "#1d232a", PALETTE[3]
_TEXT = Markup('<text x="{:.0f}" y="{}" fill="{}" font-weight="{}">{}</text>')
_LINE = Markup('<line x1="{:.0f}" y1="{}" x2="{:.0f}" y2="{}" stroke="{}"/>')


def _estimate_width(text: str) -> float:
    return _CHARACTER_WIDTH * sum(
        1 + (unicodedata.east_asian_width(character) in "WF") for character in text
    )


def draw_tree(
    tree: Tree, other: Tree, reference: Tree, probabilities: list[float] | None = None
) -> Markup:
    """`tree`, with the brackets and tags that `other` lacks in red; one of them is `reference`."""
    texts = [bracket.label for bracket in tree.brackets]
    if probabilities:
        texts = [f"{text} {p:.2f}" if p < 0.95 else text for text, p in zip(texts, probabilities)]
    widths = [
        max(_estimate_width(word), _estimate_width(tag)) + _GAP
        for word, tag in zip(tree.words, tree.tags)
    ]
    for text, (_, start, end) in zip(texts, tree.brackets):
        if end - start == 1:
            widths[start] = max(widths[start], _estimate_width(text) + _GAP)
    # The tags are at y = 0. `roots` has the subtrees that have no parent yet.
    shapes, roots, right = [], {}, 2.0 * _GAP
    for index, (word, tag, width) in enumerate(zip(tree.words, tree.tags, widths)):
        x, right = right + width / 2, right + width
        roots[index] = (x, 0)
        colour = _ERROR_COLOUR if tag != other.tags[index] else GREY
        shapes += [
            _TEXT.format(x, 0, colour, 400, tag),
            _TEXT.format(x, 20, _TEXT_COLOUR, 400, word),
        ]
    error_flags = find_unmatched(tree, other, reference)
    for text, (_, start, end), is_error in zip(texts, tree.brackets, error_flags):
        children = [roots.pop(index) for index in range(start, end) if index in roots]
        x, y = (children[0][0] + children[-1][0]) / 2, min(y for _, y in children) - _ROW_HEIGHT
        roots[start] = (x, y)
        stroke = _ERROR_COLOUR if is_error else GREY
        shapes += [_LINE.format(x, y + 4, child[0], child[1] - 13, stroke) for child in children]
        colour, weight = (_ERROR_COLOUR, 700) if is_error else (_TEXT_COLOUR, 400)
        shapes.append(_TEXT.format(x, y, colour, weight, text))
    top = min(y for _, y in roots.values()) - 16
    return Markup(
        '<svg role="img" aria-label="A parse tree" width="{0:.0f}" height="{1}" '
        'viewBox="0 {2} {0:.0f} {1}" font-size="13" text-anchor="middle">{3}</svg>'
    ).format(right + 2 * _GAP, 28 - top, top, Markup().join(shapes))
