from itertools import pairwise

from playwright.sync_api import expect

from support.pages import (
    ALGORITHMS,
    DATASETS,
    HOSTILE,
    by_keyboard,
    cells,
    drawn,
    fits_the_screen,
    hover_text,
    upload,
)

RESULTS = f"dataset,algorithm,score\nd1,{HOSTILE},0.5\nd1,b,0.25\n"


def test_the_history_is_drawn_with_names_as_text(page, scenario):
    page.goto(f"/scenarios/{scenario}")
    heat_map = drawn(page, "heat-map")
    expect(heat_map.locator(".ytick")).to_have_text(ALGORITHMS)
    assert sorted(heat_map.locator(".xtick").all_text_contents()) == DATASETS
    hint = hover_text(page, heat_map.locator(".nsewdrag").first, position={"x": 9, "y": 9})
    assert hint.startswith(f"{HOSTILE}on <b>d")
    assert hint.endswith("beats 100% of the others")
    expect(page.locator("#history")).to_contain_text("a result for 100% of all pairs")

    ranks = page.get_by_role("region", name="Average ranks")
    expect(ranks.locator("tbody tr").first.locator("td")).to_have_text(["1", HOSTILE, "1.00", "12"])
    expect(drawn(page, "partial-order").locator(".ytick")).to_have_text(ALGORITHMS)
    page.get_by_text("As a list").click()
    chain = [f"{a} beats {b}" for a, b in pairwise(ALGORITHMS)]
    expect(page.locator("#history li")).to_have_text(chain)

    page.get_by_role("region", name="Models").get_by_role("link", name="auto").click()
    expect(page.get_by_role("heading", name="Model auto")).to_be_visible()


def test_a_model_shows_its_text_within_its_box(phone, client, scenario):
    page = phone
    page.goto(f"/models/{client.fit(scenario, 'partial_order').id}")
    expect(page.locator("pre")).to_contain_text(f"{HOSTILE} beats forest")
    assert page.locator("pre").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_preview_stores_nothing_and_an_import_does(page, client, scenario_name):
    client.create_scenario(scenario_name, metric="accuracy", direction="maximize")
    page.goto(f"/scenarios/{scenario_name}")
    expect(page.locator("#history")).to_contain_text("Import a file")

    page.set_input_files("#file", upload("results.csv", RESULTS))
    page.get_by_role("button", name="Preview").click()
    preview = page.get_by_role("region", name="The first results")
    expect(preview.locator("td.name")).to_have_text(["d1", HOSTILE, "d1", "b"])
    assert client.scenario(scenario_name).counts.results == 0

    held = []
    page.route("**/history?*", lambda route: held.append(route))
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#facts")).to_contain_text("2 results")
    expect(page.get_by_text("There are no results")).to_be_hidden()
    expect(page.get_by_text("The history has changed")).to_be_visible()
    page.get_by_role("button", name="Import").click()
    page.unroute_all()
    expect(page.locator("#history")).to_contain_text("Import results that have a fold column.")
    expect(page.locator("#models")).to_contain_text("default")
    assert len(list(client.imports(scenario_name))) == 2, "the second click started a job"


def test_imports_are_undone_in_the_order_that_the_page_names(phone, client, tmp_path, refusals):
    page, name = phone, "imports-to-undo"
    refusals.add(409)
    for file, score in ("first.csv", 0.5), ("second.csv", 0.75):
        (tmp_path / file).write_text(f"dataset,algorithm,score\nd,a,{score}\n")
        client.import_file(name, tmp_path / file, metric="accuracy", direction="maximize")
    page.goto(f"/scenarios/{name}")
    second, first = (page.locator("#imports tbody tr").nth(at) for at in (0, 1))
    for row in (first, second):
        by_keyboard(page, row.get_by_text("Undo", exact=True))
        by_keyboard(page, row.get_by_role("button", name="Undo this import"))
        expect(first).to_contain_text("First undo the imports second.csv")
    expect(second.locator(".badge")).to_have_text("undone")
    assert [result.score for result in client.results(name)] == [0.5]


def test_the_metric_is_switched_and_a_failure_stands_out(phone, idle, scenario_name):
    page, further = phone, {"log_loss": "minimize"}
    idle.create_scenario(scenario_name, metric="acc", direction="maximize", metrics=further)
    results = [
        {"algorithm": "a", "score": 0.9, "metrics": {"log_loss": 0.000149}, "runtime": 0.003},
        {"algorithm": "b", "score": 0.8, "metrics": {"log_loss": 0.000104}},
        {"algorithm": "c", "status": "crash"},
    ]
    idle.add_results(scenario_name, [result | {"dataset": "d"} for result in results])
    page.goto(f"{idle.url}/scenarios/{scenario_name}")
    assert [row[1] for row in cells(page, "Average ranks")] == ["a", "b", "c"]
    by_keyboard(page, page.get_by_role("link", name="log_loss"))
    page.wait_for_url("**metric=log_loss")
    scores, failures, _ = drawn(page, "heat-map").evaluate("chart => chart.data")
    assert scores["text"] == [["0.000104"], ["0.000149"], [""]]
    assert (scores["z"][2], failures["z"]) == ([None], [[None], [None], [0]])
    assert fits_the_screen(page)
    by_keyboard(page, page.get_by_role("link", name="Algorithms", exact=True))
    page.wait_for_url("**/algorithms?*")
    first, second, _ = cells(page, "Average ranks")
    assert (first[1], second[1], second[6]) == ("b", "a", "3.00 ms")


def test_a_space_is_shown_with_each_study_by_any_metric(phone, idle, scenario_name):
    page, space = phone, {"x": {"type": "int", "low": 1, "high": 9}}
    goal = {"metric": "acc", "direction": "maximize", "metrics": {"cost": "minimize"}}
    idle.create_scenario(scenario_name, space=space, **goal)
    trials = [{"parameters": {"x": x}, "score": x / 10, "metrics": {"cost": x}} for x in (1, 2)]
    idle.add_results(scenario_name, [trial | {"dataset": HOSTILE} for trial in trials])
    page.goto(f"{idle.url}/scenarios/{scenario_name}")
    assert cells(page, "Search space") == [["x", "int", "from 1 to 9 in steps of 1", ""]]
    assert cells(page, "Past studies") == [[HOSTILE, "2", "0", "0", "0.2000", "x=2"]]
    page.goto(f"{idle.url}/scenarios/{scenario_name}/algorithms?metric=cost")
    assert cells(page, "Past studies")[0][-2:] == ["1.0000", "x=1"]


def test_a_new_scenario_says_what_is_wrong_where_it_is(page, client, scenario_name, refusals):
    refusals.add(422)
    page.goto("/imports")
    submit = page.get_by_role("button", name="Import")
    page.set_input_files("#file", upload("results.csv", RESULTS))
    page.get_by_label("name", exact=True).fill("my results")
    submit.click()
    expect(page.locator("#scenario-error")).to_contain_text("cannot name a scenario")

    page.get_by_label("name", exact=True).fill(scenario_name)
    page.get_by_text("Options, for").click()
    page.get_by_label("header_row").fill("first")
    page.get_by_text("Options, for").click()
    submit.click()
    expect(page.locator("#header_row-error")).to_be_visible()

    page.get_by_label("header_row").clear()
    submit.click()
    expect(page.locator("#import-report")).to_contain_text("does not state its metric")

    page.get_by_label("metric", exact=True).fill("error")
    page.get_by_label("direction").select_option("minimize")
    submit.click()
    expect(page.locator("#import-report")).to_contain_text("Imported results.csv")
    assert client.scenario(scenario_name).direction == "minimize"


def test_twenty_thousand_algorithms_fit_a_narrow_screen(page, client, http, scenario_name):
    client.create_scenario(scenario_name, metric="accuracy", direction="maximize")
    results = [
        {"dataset": f"d{n % 3}", "algorithm": f"workflow{'_' * 60}{n:05}", "score": 1 / (n + 1)}
        for n in range(20_000)
    ]
    client.add_results(scenario_name, results)
    for refit in http.get(f"/v1/scenarios/{scenario_name}/models").json()["items"]:
        http.post(f"/v1/models/{refit['id']}/cancel")

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"/scenarios/{scenario_name}")
    drawn(page, "heat-map")
    expect(page.locator("#history")).to_contain_text("mean of a block")
    assert page.locator("*").count() < 3000
    assert fits_the_screen(page)

    page.get_by_role("link", name="All 20,000 algorithms").click()
    page.get_by_role("searchbox").fill("WORKFLOW _19")
    page.keyboard.press("Enter")
    expect(page.locator("#standings")).to_contain_text("1,000 algorithms")
    expect(page.locator("tbody tr")).to_have_count(100)
    first = page.locator("td.name").all_inner_texts()
    page.get_by_role("link", name="Next page").click()
    expect(page.get_by_role("link", name="First page")).to_be_visible()
    second = page.locator("td.name").all_inner_texts()
    assert all("_19" in name and name not in first for name in second)
    assert fits_the_screen(page)
    client.delete_scenario(scenario_name)
