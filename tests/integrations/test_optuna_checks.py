"""The checks that Optuna ships for samplers."""

import os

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
        cases = getattr(request.node, "callspec", None)
        if cases and len(set(cases.indices.values())) > 1 and not os.getenv("ALL_OPTUNA_CHECKS"):
            pytest.skip("every pair of distributions takes long; set ALL_OPTUNA_CHECKS=1")
        return lambda: AlgorankSampler.from_studies([], seed=0)
