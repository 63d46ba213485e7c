import pytest

from bnp_apps.common.claims.claim import MissingEvidence
from bnp_apps.topics.claims import CLAIMS

JUDGE = CLAIMS[0].judge


def build_metrics(hdp, *lda):
    return {"topics": 7, "perplexity": {"hdp": hdp, "lda": dict(zip(("5", "20", "100"), lda))}}


def test_the_hdp_must_come_close_to_the_best_size():
    assert JUDGE([build_metrics(101, 120, 100, 110), build_metrics(102, 120, 100, 110)]).held
    assert not JUDGE([build_metrics(103, 120, 100, 110)]).held


def test_a_best_size_at_the_end_of_the_range_is_pointed_out():
    assert "not bracketed" in JUDGE([build_metrics(100, 120, 110, 100)]).remark
    assert "not bracketed" not in JUDGE([build_metrics(100, 120, 100, 110)]).remark


def test_it_needs_test_files():
    with pytest.raises(MissingEvidence, match="test"):
        JUDGE([{"topics": 7}])
