from playwright.sync_api import expect

from support.pages import HOSTILE, MARKUP, by_keyboard, cells, drawn, fits_the_screen, hover_text
from support.service import ladder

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
    assert page.locator("tfoot .num").all_inner_texts() == ["7.00 s"]
    assert fits_the_screen(page)

    expect(finish).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#next")).to_contain_text("The session has finished")
    assert session.details().stop_reason == "client"


def test_a_hang_and_an_outage_are_shown_and_outlasted(page, client, scenario, refusals):
    refusals.add(503)
    session = client.start_session(scenario)
    page.goto(f"/sessions/{session.id}")
    page.route("**/sessions/*", lambda route: None, times=1)  # it is never answered
    expect(page.get_by_role("status")).to_contain_text("slow to answer")
    page.route("**/sessions/*", lambda route: route.fulfill(status=503, json={"detail": "Away."}))
    expect(page.get_by_role("status")).to_have_text("Away.")
    session.tell("stump", 1e308)
    session.tell("forest", -1e308)
    page.unroute_all()
    expect(page.get_by_role("status")).to_be_hidden()
    expect(drawn(page, "progress")).to_contain_text("Seconds since the start")
    unreported, total = page.locator("tfoot .num").all_inner_texts()
    assert unreported == total == page.locator("dd").nth(2).inner_text()


def test_a_search_of_a_space_shows_what_it_has_learned(phone, idle, scenario_name):
    page, kinds = phone, {"type": "categorical", "choices": ["a", MARKUP]}
    space = {"kind": kinds, HOSTILE: {"type": "int", "low": 1, "high": 20}}
    goal = {"metric": "loss", "direction": "minimize", "metrics": {"size": "minimize"}}
    idle.create_scenario(scenario_name, space=space, **goal)

    def trial(x):
        point = {"kind": kinds["choices"][x % 2], HOSTILE: x}
        return {"parameters": point, "score": (150 - x) / 1e6, "metrics": {"size": x}}

    past = [trial(x) | {"dataset": MARKUP} for x in range(1, 21, 3)]
    idle.add_results(scenario_name, past)
    wishes = {"constraints": {"size": {"max": 11}}, "objectives": ["size"], "budget": {"tests": 30}}
    session = idle.start_session(scenario_name, **wishes)
    for x in (12, *range(1, 12)):
        session.tell(**trial(x), runtime=1, ask=False)
    session.tell(parameters=trial(13)["parameters"], status="pruned", runtime=1)
    page.goto(f"{idle.url}/sessions/{session.id}")

    expect(page.locator("dd").nth(1)).to_have_text("13 of 30")
    expect(page.locator("#tests .badge")).to_have_text(
        ["pruned", *["new best"] * 11, "not allowed"]
    )
    assert drawn(page, "progress").evaluate(BEST_LINE)[0] == list(range(2, 14))
    assert cells(page, "Constraints") == [["size", "at most 11", "11 of 12 tests"]]
    front = cells(page, "The front")
    assert [row[1] for row in front] == [f"0.000{150 - x}" for x in range(11, 0, -1)]
    expect(drawn(page, "trade-off-1").locator(".legendtext")).to_have_text(
        ["not allowed", "on the front"]
    )
    (first, share, _), *_ = cells(page, "Which parameters matter")
    assert (first, int(share[:-1]) > 90) == (HOSTILE, True)
    assert cells(page, "Past studies that it leans on")[0][0] == MARKUP
    expect(drawn(page, "parameter-1")).to_contain_text(HOSTILE)
    expect(drawn(page, "parameter-2").locator(".point")).to_have_count(12)
    by_keyboard(page, page.get_by_role("region", name="The front"), "ArrowRight")


def test_sessions_are_found_by_group_dataset_and_date(phone, idle, scenario_name):
    page = phone
    idle.create_scenario(scenario_name, metric="accuracy", direction="maximize")
    idle.add_results(scenario_name, ladder())
    for group, month in ("acme", 1), ("acme", 2), (HOSTILE, 2):
        when = {"group": group, "time": f"2025-0{month}-15"}
        idle.start_session(scenario_name, dataset=f"{group} {month}", **when)
    page.goto(f"{idle.url}/scenarios/{scenario_name}/sessions")

    def find(**typed):
        for label, text in typed.items():
            page.get_by_label(label, exact=True).fill(text)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        return page.locator("tbody a").all_inner_texts()

    assert find(Group="acme") == ["acme 2", "acme 1"]
    assert find(Until="2025-01") == ["acme 1"]
    assert find(From="last week") == []
    expect(page.locator("#since-error")).to_contain_text("2025-03-31")
    assert find(Group="", From="2025-02", Until="", Dataset=f"{HOSTILE} 2") == [f"{HOSTILE} 2"]
