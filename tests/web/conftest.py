"""One Chromium for all tests. Each fails on a console error, a dialog or an outside request."""

import shutil
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from playwright.sync_api import expect, sync_playwright

from algorank import Client
from support.pages import DATASETS, HOSTILE, PHONE, fits_the_screen, fold_results, serving
from support.server import wait_for
from support.service import new_database

PATIENCE = 120_000  # milliseconds; jobs may queue behind those of other tests
# Chromium logs every 4xx answer. A test that provokes one says so with `refusals`.
REFUSAL = "the server responded with a status of {}"
UNNAMED = """[...document.querySelectorAll("a, button, select, textarea, input:not([type=hidden])")]
    .filter(each => !(each.ariaLabel || (each.labels?.[0] ?? each).textContent.trim()))
    .map(each => each.outerHTML)"""


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def context(browser, server):
    """Shared, so that plotly.js is fetched and compiled once."""
    with browser.new_context(base_url=server.url, ignore_https_errors=True) as shared:
        shared.set_default_timeout(PATIENCE)
        yield shared


@pytest.fixture(scope="package")
def idle(server):
    """A client of a server without a worker, where a change costs no refit."""
    with serving(database_url=new_database(server)) as url, Client(url) as client:
        yield client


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
        assert page.evaluate(UNNAMED) == [], "a screen reader cannot name these"
        assert page.locator("main img, main b, main svg a").count() == 0, "text became markup"
    context.clear_cookies()
    expected = [REFUSAL.format(status) for status in refusals]
    assert [fault for fault in faults if not any(text in fault for text in expected)] == []
    assert hosts - {None} == {"127.0.0.1"}


@pytest.fixture
def phone(page):
    """The page on a narrow screen, which it must fit when the test ends."""
    page.set_viewport_size(PHONE)
    yield page
    assert fits_the_screen(page)


@pytest.fixture(scope="package")
def scenario(client):
    """Four algorithms in one clear order, with fold scores and a default model. Only read it."""
    name = f"pages-{uuid4().hex[:8]}"
    client.create_scenario(name, metric="<b>accuracy</b>", direction="maximize")
    described = [
        {"name": dataset, "metafeatures": {"NumberOfInstances": 50.0 * (row + 1)}}
        | {"time": f"2025-0{1 + row // 4}"}
        for row, dataset in enumerate(DATASETS)
    ]
    client.add_datasets(name, described)
    svm = {"class": "sklearn.svm.SVC", "params": {"C": 2.0}}
    algorithms = [{"name": HOSTILE, "estimator": svm}, {"name": "forest", "parameters": {"n": 9}}]
    client.add_algorithms(name, algorithms)
    client.add_results(name, fold_results())
    wait_for(lambda: client.scenario(name).default_model)
    return name
