"""The checks that Optuna ships for samplers."""

import os
import re

import pytest

from algorank import AlgorankSampler

checks = pytest.importorskip("optuna.testing.pytest_samplers")


@pytest.mark.slow
class TestSampler(
    checks.BasicSamplerTestCase,
    checks.RelativeSamplerTestCase,
    checks.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self, request):
        pair = re.search(r"(?:distribution|<lambda>)(\d)-\D+(\d)]", request.node.name)
        if pair and pair[1] != pair[2] and not os.getenv("ALL_OPTUNA_CHECKS"):
            pytest.skip("every pair of distributions takes long; set ALL_OPTUNA_CHECKS=1")
        return lambda: AlgorankSampler.from_studies([], seed=0)
