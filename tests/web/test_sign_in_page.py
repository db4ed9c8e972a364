"""A second application, with keys and no worker, on a database of its own."""

import httpx
import pytest
from playwright.sync_api import expect

from algorank import Client
from algorank.access import KEY_COOKIE
from algorank.db.migrate import migrate
from algorank.db.store import Store
from algorank.server.app import create_app
from algorank.services.keys import Keyring
from algorank.settings import Settings
from support.pages import serving
from support.service import new_database

ADMIN_KEY = 'an; "odd" key, for an admin'


@pytest.fixture(scope="module")
def url(server):
    store = Store(Settings(database_url=new_database(server), api_key=ADMIN_KEY))
    migrate(store)
    with serving(create_app(store, Keyring(store, beyond_loopback=False))) as address:
        yield address
    store.close()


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
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")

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


@pytest.mark.parametrize(
    "elsewhere", ["//a.invalid", "/\\a.invalid", "/\t/a.invalid", "https://a.invalid", "/\r\nA: b"]
)
def test_signing_in_leads_to_no_other_site(url, elsewhere):
    answer = httpx.post(f"{url}/sign-in", data={"key": ADMIN_KEY, "next": elsewhere})
    assert answer.headers["location"] == "/"


@pytest.mark.parametrize(("scheme", "is_secure"), [("http", False), ("https", True)])
def test_the_cookie_is_secure_over_https(url, scheme, is_secure):
    headers = {"Origin": url.replace("http", scheme)}
    answer = httpx.post(f"{url}/sign-in", data={"key": ADMIN_KEY}, headers=headers)
    assert ("; Secure" in answer.headers["set-cookie"]) == is_secure


def test_another_site_cannot_sign_a_visitor_in(url):
    headers = {"Sec-Fetch-Site": "cross-site"}
    answer = httpx.post(f"{url}/sign-in", data={"key": ADMIN_KEY}, headers=headers)
    assert answer.status_code == 403
    assert "set-cookie" not in answer.headers
