"""What no page of ours would send still gets a clear refusal."""

from uuid import uuid4

import pytest

from support.pages import HOSTILE, data_file

AS_A_BROWSER = {"Accept": "text/html"}
ODD_TEXTS = ["\0", "x" * 3000, "1e999", "nan", "1/0", "9" * 400, f"{'9' * 400}/1", "-1", HOSTILE]
FILE = {"file": ("data.csv", data_file())}


def test_every_page_forbids_outside_requests_and_framing(http, scenario):
    for path, status in {"/": 200, f"/scenarios/{scenario}/history": 200, "/nothing": 404}.items():
        answer = http.get(path, headers=AS_A_BROWSER)
        assert answer.status_code == status
        policy = answer.headers["content-security-policy"].split("; ")
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)


def test_an_unknown_address_gets_a_page_that_names_it(page, refusals):
    refusals.add(404)
    assert page.goto(f"/scenarios/{HOSTILE}").status == 404
    assert HOSTILE in page.locator("main").inner_text()


@pytest.mark.parametrize("kind", ["sessions", "evaluations", "imports", "models"])
def test_an_unknown_id_is_refused(http, kind):
    assert http.get(f"/{kind}/{uuid4()}", headers=AS_A_BROWSER).status_code == 404
    assert http.get(f"/{kind}/7", headers=AS_A_BROWSER).status_code == 422


@pytest.mark.parametrize("text", ODD_TEXTS, ids=range(len(ODD_TEXTS)))
def test_odd_text_is_refused_at_its_field(http, scenario, text):
    evaluations = f"/scenarios/{scenario}/evaluations"
    forms = {
        "/recommend": ({"target": "label", "scenario": scenario}, ["target", "task", "top"]),
        "/imports": ({"scenario": scenario}, ["header_row", "direction", "dry_run"]),
        evaluations: ({"methods": "knn"}, ["methods", "knn.k", "knn.q", "folds", "curve_sizes"]),
    }
    for path, (valid, fields) in forms.items():
        for field in fields:
            answer = http.post(path, data=valid | {field: text}, files=FILE)
            assert answer.status_code == 422, (path, field)
            assert answer.json()["errors"][0]["field"] == field


@pytest.mark.parametrize("text", ODD_TEXTS, ids=range(len(ODD_TEXTS)))
def test_odd_queries_break_no_page(http, scenario, text):
    tabs = [f"/scenarios/{scenario}{tab}" for tab in ("", "/algorithms", "/datasets", "/sessions")]
    for path in ("/", "/sign-in", *tabs):
        for names in (["cursor"], ["metric"], ["find", "next", "edit", "group", "until"]):
            answer = http.get(path, params=dict.fromkeys(names, text), headers=AS_A_BROWSER)
            assert answer.status_code in (200, 303, 422), (path, names)
            assert HOSTILE not in answer.text


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/json", b"{}"),
        ("multipart/form-data", b"no boundary"),
        ("multipart/form-data; boundary=b", b"not multipart"),
        ("multipart/form-data; boundary=b", b"--b\r\nX: y\r\n\r\nnameless\r\n--b--"),
        ("application/x-www-form-urlencoded", b"file=text&key=%ff%00&scenario=\xff"),
    ],
)
def test_a_broken_form_is_refused(http, kind, body):
    for path in ("/recommend", "/recommend/columns", "/imports", "/sign-in"):
        answer = http.post(path, content=body, headers={"Content-Type": kind})
        assert answer.status_code in (400, 401, 422), path
