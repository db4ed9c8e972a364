from playwright.sync_api import expect

from support.pages import HOSTILE, by_keyboard, cells, fits_the_screen
from support.service import ladder


def press(page, role, name, key="Enter"):
    by_keyboard(page, page.get_by_role(role, name=name, exact=True), key)


def edit(page, name):
    with page.expect_navigation(url="**edit=*"):
        press(page, "link", f"Edit {name}")


def test_an_algorithm_is_renamed_and_retired(phone, idle, scenario_name, refusals):
    page = phone
    idle.create_scenario(scenario_name, metric="accuracy", direction="maximize")
    idle.add_results(scenario_name, ladder())
    refusals.add(422)
    page.goto(f"{idle.url}/scenarios/{scenario_name}/algorithms")
    edit(page, "a")
    page.get_by_label("New name").fill("b")
    page.keyboard.press("Enter")
    expect(page.locator("#new_name-error")).to_contain_text("taken")
    press(page, "checkbox", "If that name is taken, merge the two for good", "Space")
    page.keyboard.press("Enter")
    expect(page.locator("#new_name-error")).to_contain_text("their results differ")
    assert fits_the_screen(page)

    page.get_by_label("New name").fill(HOSTILE)
    page.keyboard.press("Enter")
    edit(page, HOSTILE)
    press(page, "button", "Retire")
    expect(page.locator("td.name")).to_have_text([f"{HOSTILE} retired"])
    retired = {each.name: each.retired for each in idle.algorithms(scenario_name)}
    assert retired == {HOSTILE: True, "b": False, "c": False, "d": False}


def test_a_dataset_is_dated_renamed_and_deleted(phone, idle, scenario_name, refusals):
    page = phone
    refusals.add(422)
    idle.create_scenario(scenario_name, metric="accuracy", direction="maximize")
    idle.add_datasets(scenario_name, [{"name": "a \n b", "metafeatures": {"rows": 9}}])
    page.goto(f"{idle.url}/scenarios/{scenario_name}/datasets")
    edit(page, "a b")
    page.get_by_label("Its group").fill(HOSTILE)
    page.get_by_label("Its date").fill("2025-03")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert cells(page, "Datasets") == [["a b", HOSTILE, "2025-03-01", "1", "Edit"]]

    edit(page, "a b")
    page.get_by_label("New name").fill("c")
    page.keyboard.press("Enter")
    edit(page, "c")
    press(page, "button", "Delete")
    expect(page.locator("#sure-error")).to_contain_text("cannot be undone")
    page.get_by_label("Yes, delete it").check()
    page.keyboard.press("Enter")
    expect(page.get_by_text("There are no results")).to_be_visible()
    assert list(idle.datasets(scenario_name)) == []
