import pytest

from bnp_apps.common.command_options import parse_settings
from bnp_apps.mixture.pipeline import PIPELINE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[]", []),
        ("[a, body mass ,-9,]", ["a", "body mass", "-9"]),
        ("""[-999, "?", 'mass, kg', it's]""", ["-999", "?", "mass, kg", "it's"]),
    ],
)
def test_list_items_may_be_quoted(text, expected):
    assert parse_settings(PIPELINE, [f"columns={text}"])["columns"] == expected
