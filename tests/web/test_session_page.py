from playwright.sync_api import expect

from support.pages import HOSTILE, MARKUP, drawn, fits_the_screen, hover_text

BEST_LINE = "chart => [chart.data[1].x, chart.data[1].y]"


def test_a_session_is_followed_live(page, client, scenario):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"/scenarios/{scenario}/sessions")
    session = client.start_session(scenario, dataset=MARKUP, worker=HOSTILE, cost="tests")
    page.get_by_role("link", name=MARKUP).click()
    upcoming = page.get_by_role("region", name="Pending tests").locator("td.name").first
    expect(upcoming).to_have_text(session.next.algorithm)
    expect(page.get_by_text("The curve begins with")).to_be_visible()
    finish = page.get_by_role("button", name="Finish")
    finish.focus()

    session.tell("stump", 0.5, runtime=1)
    chart = drawn(page, "progress")
    session.tell(HOSTILE, 0.75, runtime=2)
    session.tell("forest", status="crash", runtime=4)
    expect(page.locator("#tests tbody tr")).to_have_count(3)
    expect(page.locator("#tests .badge")).to_have_text(["crash", "new best", "new best"])
    expect(page.locator("dd").first).to_have_text(f"0.7500 {HOSTILE}")
    expect(upcoming).to_have_text(MARKUP)
    expect(chart.locator(".point")).to_have_count(4)
    assert chart.evaluate(BEST_LINE) == [[1, 3, 7], [0.5, 0.75, 0.75]]
    assert HOSTILE in hover_text(page, chart.locator(".point").last)
    assert fits_the_screen(page)

    expect(finish).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#next")).to_contain_text("The session has finished")
    assert session.details().stop_reason == "client"


def test_an_outage_is_shown_and_outlasted(page, client, scenario, refusals):
    refusals.add(503)
    session = client.start_session(scenario)
    page.goto(f"/sessions/{session.id}")
    page.route("**/sessions/*", lambda route: route.fulfill(status=503, json={"detail": "Away."}))
    expect(page.get_by_role("status")).to_have_text("Away.")
    session.tell("stump", 1e308)
    session.tell("forest", -1e308)
    page.unroute_all()
    expect(page.get_by_role("status")).to_be_hidden()
    expect(drawn(page, "progress")).to_contain_text("Seconds since the start")


def test_a_result_outside_the_constraints_is_no_new_best(page, client, scenario):
    space = {"C": {"type": "int", "low": 1, "high": 9}}
    session = client.start_session(scenario, space=space, constraints={"runtime": {"max": 2}})
    for c, score, runtime in (1, 0.9, 3), (2, 0.5, 1):
        session.tell(parameters={"C": c}, score=score, runtime=runtime)
    session.tell(parameters={"C": 3}, status="pruned", runtime=1)
    page.goto(f"/sessions/{session.id}")
    expect(page.locator("#tests .badge")).to_have_text(["pruned", "new best", "not allowed"])
    assert drawn(page, "progress").evaluate(BEST_LINE) == [[4, 5], [0.5, 0.5]]
