"""A second application, with keys and no worker, on a database of its own."""

import httpx
import pytest
from playwright.sync_api import expect

from algorank import AccessDenied, Client
from algorank.access import KEY_COOKIE
from support.pages import serving
from support.proxy import tls_proxy
from support.server import Server
from support.service import ladder, new_database

ADMIN_KEY = 'an; "odd" key, for an admin'


@pytest.fixture(scope="module")
def settings(server):
    return {"database_url": new_database(server), "api_key": ADMIN_KEY}


@pytest.fixture(scope="module")
def url(settings):
    with serving(**settings) as address:
        yield address


@pytest.fixture
def admin(url, scenario_name):
    with Client(url, api_key=ADMIN_KEY) as client:
        client.create_scenario(scenario_name, metric="accuracy", direction="maximize")
        yield client
        client.delete_scenario(scenario_name)


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def test_a_key_is_entered_once_and_hidden_from_scripts(page, url, refusals):
    refusals.add(401)
    assert page.goto(f"{url}/imports?a=b").status == 401
    sign_in(page, "wrong")
    expect(page.locator("#key-error")).to_have_text("That key is unknown, expired or revoked.")
    sign_in(page, ADMIN_KEY)
    expect(page).to_have_url(f"{url}/imports?a=b")
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["secure"]) == (True, "Strict", False)

    page.get_by_role("link", name="algorank").click()
    expect(page.get_by_role("link", name="Import a file of results")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.goto(url).status == 401


def test_a_waiting_job_is_shown_and_cancelled(page, url, admin, scenario_name):
    admin.add_results(scenario_name, [{"dataset": "d", "algorithm": "a", "score": 1.0}])
    page.goto(f"{url}/sign-in?next=/scenarios/{scenario_name}")
    sign_in(page, ADMIN_KEY)
    expect(page.get_by_role("region", name="Running jobs")).to_contain_text("Model: auto")
    expect(page.get_by_text("No worker is alive")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("No job is running.")).to_be_visible()
    expect(page.get_by_role("region", name="Models")).to_contain_text("cancelled")


def test_a_reader_gets_no_forms_until_revoked(page, url, admin, scenario_name, refusals):
    refusals.add(401)
    reader = admin.create_key("reader", "read")
    page.goto(f"{url}/scenarios/{scenario_name}")
    sign_in(page, reader.key)
    expect(page.get_by_text("Your key may only read")).to_be_visible()
    expect(page.locator("main form")).to_have_count(0)
    for path in ("/imports", f"/scenarios/{scenario_name}/evaluations"):
        assert httpx.post(url + path, cookies={KEY_COOKIE: reader.key}).status_code == 403
    admin.revoke_key(reader.id)
    expect(page.locator("#key-error")).to_contain_text("revoked")


def test_a_key_revoked_on_one_replica_is_refused_at_once_by_another(
    page, admin, settings, scenario_name, refusals, tmp_path
):
    refusals.add(401)
    admin.add_results(scenario_name, ladder())
    issued = admin.create_key("job", "session")
    with (
        Server(tmp_path, "--no-worker", **settings) as other,
        Client(other.url, api_key=issued.key) as job,
    ):
        session = job.start_session(scenario_name)
        session.tell(session.next.algorithm, 0.5)
        page.goto(f"{other.url}/sessions/{session.id}")
        sign_in(page, issued.key)
        expect(page.get_by_role("button", name="Finish")).to_be_visible()

        admin.revoke_key(issued.id)
        with pytest.raises(AccessDenied, match="revoked"):
            session.tell(session.next.algorithm, 0.5)
        expect(page.locator("#key-error")).to_contain_text("revoked")
        page.goto("about:blank")  # or it would ask for its icon once the server has gone


@pytest.mark.parametrize(
    "elsewhere", ["//a.invalid", "/\\a.invalid", "/\t/a.invalid", "https://a.invalid", "/\r\nA: b"]
)
def test_signing_in_leads_to_no_other_site(url, elsewhere):
    answer = httpx.post(f"{url}/sign-in", data={"key": ADMIN_KEY, "next": elsewhere})
    assert answer.headers["location"] == "/"


def test_signing_in_and_acting_work_behind_a_tls_proxy(phone, url, admin, scenario_name, refusals):
    page = phone
    refusals.add(401)
    admin.add_results(scenario_name, [{"dataset": "d", "algorithm": "a", "score": 1.0}])
    with tls_proxy(url) as secure:
        page.goto(algorithms := f"{secure}/scenarios/{scenario_name}/algorithms?edit=a")
        sign_in(page, ADMIN_KEY)
        page.get_by_role("button", name="Retire").wait_for()
        assert page.url == algorithms
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
        page.get_by_role("button", name="Retire").click()
        expect(page.locator(".badge")).to_have_text("retired")
        assert page.url.startswith(secure)
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("API key")).to_be_visible()
        assert page.context.cookies() == []
        page.goto("about:blank")  # or it would ask for its icon once the server has gone


def test_another_site_cannot_sign_a_visitor_in(url):
    headers = {"Sec-Fetch-Site": "cross-site"}
    answer = httpx.post(f"{url}/sign-in", data={"key": ADMIN_KEY}, headers=headers)
    assert answer.status_code == 403
    assert "set-cookie" not in answer.headers
