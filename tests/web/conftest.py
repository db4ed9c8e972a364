"""One Chromium for all tests. Each fails on a console error, a dialog or an outside request."""

import shutil
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from playwright.sync_api import expect, sync_playwright

from support.pages import DATASETS, fold_results
from support.server import wait_for

PATIENCE = 120_000  # milliseconds; jobs may queue behind those of other tests
# Chromium logs every 4xx answer. A test that provokes one says so with `refusals`.
REFUSAL = "the server responded with a status of {}"


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def context(browser, server):
    """Shared, so that plotly.js is fetched and compiled once."""
    with browser.new_context(base_url=server.url) as shared:
        shared.set_default_timeout(PATIENCE)
        yield shared


@pytest.fixture
def refusals():
    return set()


@pytest.fixture
def page(context, refusals):
    faults, hosts = [], set()
    with context.new_page() as page:
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: (faults.append("a dialog opened"), dialog.dismiss()))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield page
        assert page.locator("main img, main b, main svg a").count() == 0, "text became markup"
    context.clear_cookies()
    expected = [REFUSAL.format(status) for status in refusals]
    assert [fault for fault in faults if not any(text in fault for text in expected)] == []
    assert hosts - {None} == {"127.0.0.1"}


@pytest.fixture(scope="package")
def scenario(client):
    """Four algorithms in one clear order, with fold scores and a default model. Only read it."""
    name = f"pages-{uuid4().hex[:8]}"
    client.create_scenario(name, metric="<b>accuracy</b>", direction="maximize")
    described = [
        {"name": dataset, "metafeatures": {"NumberOfInstances": 50.0 * (row + 1)}}
        for row, dataset in enumerate(DATASETS)
    ]
    client.add_datasets(name, described)
    client.add_results(name, fold_results())
    wait_for(lambda: client.scenario(name).default_model)
    return name
