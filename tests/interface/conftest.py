from uuid import uuid4

import pytest

from algorank import Advisor


@pytest.fixture(scope="module", params=["advisor", pytest.param("server", marks=pytest.mark.slow)])
def serve(request):
    """Gives a recommender for a file of history, and the keywords that choose its method."""
    client = request.getfixturevalue("client") if request.param == "server" else None

    def recommender_for(path, method, **options):
        if client is None:
            return Advisor(path, method=method, **options), {}
        name = f"contract-{uuid4().hex}"
        client.import_file(name, path, **options)
        return client.recommender(name), {"model": client.fit(name, method).id}

    return recommender_for
