"""A program or script that was written for a release finds its names."""

import inspect

import pytest

from algorank import Advisor, AlgorankSampler, Client
from algorank.contract.rankings import RankingRequest
from algorank.contract.sessions import NewSession
from support.released import each_release, recorded
from support.surface import public_surface

SET_BY_THE_SAMPLER = {"ask", "worker", "allow_samples", "metrics", "define_by_run"}


@each_release
def test_every_name_parameter_and_flag_is_still_there(release):
    today = public_surface()
    for name, then in recorded(release, "surface").items():
        now = today[name]
        assert now["positional"][: len(then["positional"])] == then["positional"], name
        assert set(then["named"]) <= {*now["positional"], *now["named"]}, name


@pytest.mark.parametrize(
    ("function", "fields"),
    [
        (Client.rank, RankingRequest.model_fields),
        (Advisor.rank, RankingRequest.model_fields),
        (Client.start_session, NewSession.model_fields),
        (Advisor.start_session, NewSession.model_fields),
        (AlgorankSampler, NewSession.model_fields.keys() - SET_BY_THE_SAMPLER),
    ],
)
def test_every_field_of_a_route_is_a_keyword(function, fields):
    assert set(fields) <= set(inspect.signature(function).parameters)
