"""A quick guard against a broken null. `benchmarks/false_findings.py` measures the rates."""

import pytest
from scipy.stats import binom

from tests.processing.analysis.null_studies import KINDS, false_findings

STUDIES = 20


@pytest.mark.parametrize("kind", KINDS)
def test_null_studies_seldom_give_a_finding(kind):
    assert max(false_findings(kind, STUDIES).values()) <= binom.ppf(0.999, STUDIES, 0.05)
