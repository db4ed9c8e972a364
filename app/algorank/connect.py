"""Finds who answers for a scenario: a server or, for a starter without one, this process."""

import logging
from collections.abc import Callable

import pydantic

from algorank.client import Client
from algorank.client.transport import RETRY_SECONDS, stated_url
from algorank.errors import AccessDenied, AlgorankError, NoAnswer, NotFound, Unavailable
from algorank.interface.recommender import Recommender
from algorank.starter import STARTERS, Starter

log = logging.getLogger("algorank")


def connect(
    scenario: str | Starter | Recommender,
    *,
    url: str | None = None,
    retry_seconds: float = RETRY_SECONDS,
    notify: Callable[[str], None] = log.warning,
) -> Recommender:
    """A URL that the user set is never replaced, since their history may differ from ours.

    A name is that very scenario, and a `Starter` its newest edition on the server.
    """
    if isinstance(scenario, Recommender):
        return scenario
    client = Client(url, retry_seconds=retry_seconds)
    name = scenario if isinstance(scenario, str) else scenario.name
    if name not in STARTERS or stated_url(url) or _answers(client):
        return client.recommender(name) if isinstance(scenario, str) else _newest(client, scenario)
    from algorank.advisor import Advisor  # loads pandas and the methods

    client.close()
    notify(f"No server answers at {client.url}, so {name} is answered in this process.")
    return Advisor(name)


def _newest(client: Client, starter: Starter) -> Recommender:
    try:
        client.scenario(starter.edition_name)
    except (NotFound, AccessDenied):  # a key may be limited to the earlier edition
        return client.recommender(starter.name)
    return client.recommender(starter.edition_name)


def _answers(client: Client) -> bool:
    try:
        client.health()
    except (AlgorankError, pydantic.ValidationError) as error:
        # A server whose database is away is still the user's. Another program is not.
        if isinstance(error, Unavailable) and not isinstance(error, NoAnswer):
            raise
        return False
    return True
