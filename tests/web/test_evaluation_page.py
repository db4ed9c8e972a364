from playwright.sync_api import expect

from support.pages import by_keyboard, cells, drawn, fits_the_screen

METHODS = ["knn(k=3, q=0.5)", "average_rank"]
# While the next page loads, this one still takes clicks.
CLICK_AGAIN_ON_LEAVING = """navigation.addEventListener("navigate", async () => {
    await null;
    document.querySelector("button.primary").click();
})"""


def test_an_evaluation_is_started_and_read(page, scenario, refusals):
    refusals.add(422)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"/scenarios/{scenario}/evaluations")
    evaluate = page.get_by_role("button", name="Run the back-test")
    for checkbox in page.get_by_role("checkbox").all():
        if checkbox.is_checked():
            checkbox.uncheck()
    evaluate.click()
    expect(page.locator("#methods-error")).to_have_text("Choose at least one method.")

    page.check("[value=knn]")
    page.get_by_text("Options of knn").click()
    page.fill("[name='knn.k']", "0")
    evaluate.click()
    expect(page.locator("[id='knn.k-error']")).to_contain_text("greater than or equal to 1")
    assert fits_the_screen(page)

    page.fill("[name='knn.k']", "3")
    page.fill("[name='knn.q']", "1/2")
    page.get_by_text("Folds and settings").click()
    page.get_by_label("folds", exact=True).fill("2")
    for setting in ("rankings", "sessions"):
        page.get_by_label(setting, exact=True).select_option("no")
    evaluate.click()
    expect(page.locator("#sessions-error")).to_contain_text("nothing to measure")
    for setting in ("rankings", "sessions"):
        page.get_by_label(setting, exact=True).select_option("yes")
    evaluate.click()
    expect(page.get_by_text("12 datasets held out in 2 folds")).to_be_visible()

    rankings = page.get_by_role("region", name="Rankings")
    expect(rankings.get_by_role("rowheader")).to_have_text([*METHODS, "single_best", "oracle"])
    # Weighing runtime this much reverses the order, which average ranking gets right.
    spearman = rankings.locator("tbody td:first-of-type span")
    expect(spearman.nth(0)).to_have_class("differs")
    expect(spearman.nth(1)).to_have_class("best")
    expect(spearman.nth(1)).to_have_text("1.0000")
    expect(rankings.locator("small").first).to_be_hidden()
    page.get_by_label("Show 95% intervals").check()
    expect(rankings.locator("small").first).to_be_visible()

    for curves in ("by-tests", "by-time"):
        expect(drawn(page, curves).locator(".legendtext")).to_have_text(METHODS)
    expect(drawn(page, "critical-difference").locator(".ytick")).to_have_text(METHODS[::-1])
    measure = page.get_by_label("Measure", exact=True)
    measure.focus()
    measure.select_option(label="MIL")
    expect(page.locator("#differences")).to_contain_text("mean ranks by MIL")
    expect(measure).to_be_focused()
    drawn(page, "critical-difference")
    assert fits_the_screen(page)


def test_what_a_report_lacks_is_mended_below_it_and_run_forward_once(phone, client, scenario):
    page = phone
    job = client.evaluate(scenario, ["average_rank"], folds=2, settings={"sessions": False})
    page.goto(f"/evaluations/{job.id}")
    expect(page.get_by_text("No session was replayed")).to_be_visible()
    expect(page.get_by_text("two or more methods")).to_be_visible()

    expect(page.get_by_label("sessions", exact=True)).to_have_value("no")
    by_keyboard(page, page.get_by_role("radio", name="in folds"), "ArrowDown")
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    page.evaluate(CLICK_AGAIN_ON_LEAVING)
    by_keyboard(page, page.get_by_role("button", name="Run the back-test"))
    expect(page.get_by_text("8 datasets held out in 2 periods")).to_be_visible()
    assert len(sent) == 1
    periods = cells(page, "Period by period")
    assert [row[:3] for row in periods] == [
        ["2025-02-01", "4", "1.0000"],
        ["2025-03-01", "4", "1.0000"],
    ]
    expect(page.get_by_role("region", name="Period by period")).to_contain_text("last_best")
    expect(page.get_by_role("radio", name="forward in time")).to_be_checked()


def test_a_history_with_nothing_to_measure_gets_no_back_test(page, client, http, scenario_name):
    client.create_scenario(scenario_name, metric="accuracy", direction="maximize")
    page.goto(address := f"/scenarios/{scenario_name}/evaluations")
    expect(page.get_by_text("nothing to measure yet")).to_be_visible()
    expect(page.get_by_role("button", name="Import")).to_be_visible()
    assert http.post(address, data={"methods": "auto"}).status_code == 422


def test_a_scenario_with_a_space_is_compared_with_its_own_studies(page, client):
    space = {"x": {"type": "float", "low": 0, "high": 1}}
    name, further = "studies-to-evaluate", {"f1": "maximize"}
    client.create_scenario(name, metric="acc", direction="maximize", space=space, metrics=further)
    trials = [
        {"dataset": study, "parameters": {"x": at / 5}, "repetition": at, "metrics": {"f1": at / 5}}
        for study in ("first", "second")
        for at in range(6)
    ]
    client.add_results(name, [trial | {"score": 0.5} for trial in trials])
    page.goto(f"/scenarios/{name}/evaluations")
    page.get_by_label("Metric", exact=True).select_option("f1")
    page.get_by_role("button", name="Run the back-test").click()

    labels = ["auto", "no_history", "random", "study"]
    expect(page.get_by_role("region", name="Sessions").get_by_role("rowheader")).to_have_text(
        labels
    )
    expect(page.get_by_text("judged by f1")).to_be_visible()
    expect(page.get_by_text("nearest trial")).to_be_visible()
    expect(drawn(page, "by-trials").locator(".legendtext")).to_have_text(labels)
