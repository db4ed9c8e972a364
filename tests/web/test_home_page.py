import re
import shlex

import pytest
from playwright.sync_api import expect

from support.pages import (
    ALGORITHMS,
    HOSTILE,
    by_keyboard,
    data_file,
    drawn,
    fits_the_screen,
    hover_text,
    upload,
)

DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@pytest.fixture
def home(page, scenario):
    page.goto("/")
    while not page.get_by_role("link", name=scenario).count():
        page.get_by_role("link", name="Next page").click()
        page.wait_for_load_state()
    page.get_by_label("Learn from").select_option(scenario)
    return page


def test_a_dropped_file_gets_a_ranking(home):
    home.evaluate(DROP, [f"{HOSTILE}.csv", data_file(HOSTILE)])
    expect(home.get_by_label("Target")).to_have_value(HOSTILE)
    expect(home.get_by_text("60 rows, 3 columns")).to_be_visible()
    home.get_by_role("button", name="Rank").click()

    ranking = home.get_by_role("region", name="Ranking", exact=True)
    expect(ranking.locator("td.name")).to_have_text(ALGORITHMS)
    _, _, expected, low, _, high, runtime, chance = ranking.locator("td").all_inner_texts()[:8]
    assert 0.89 < float(low) <= float(expected) <= float(high) < 0.93
    assert 4 < float(runtime.removesuffix(" s")) < 16
    assert int(re.sub(r"\D", "", chance)) > 50
    similar = home.get_by_role("region", name="Similar datasets").locator("td.name")
    assert similar.all_inner_texts()[:2] == ["<b>d00</b>", HOSTILE]

    chart = drawn(home, "trade-off")
    expect(chart).to_contain_text("Expected <b>accuracy</b>")
    assert HOSTILE in hover_text(home, chart.locator(".point").first)
    home.set_viewport_size({"width": 360, "height": 700})
    home.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


def test_a_question_about_the_file_is_answered_in_the_form(home, refusals):
    refusals.add(422)
    rows = "".join(f"{'ab'[n % 2]};{n + 1}.500\n" for n in range(20))
    home.evaluate(DROP, ["data.csv", f"kind;size\n{rows}total;\n"])
    expect(home.get_by_label("Target")).to_have_value("size")
    home.get_by_label("Target").select_option("kind")
    home.get_by_text("Options, for what the file leaves open").click()
    with home.expect_response("**/recommend/columns"):
        home.get_by_label("delimiter").select_option(";")
    expect(home.locator("form[aria-busy]")).to_have_count(0)
    expect(home.get_by_label("Target")).to_have_value("kind")
    home.get_by_text("Options, for what the file leaves open").click()
    home.get_by_role("button", name="Rank").click()
    expect(home.get_by_text("could set off decimals or thousands")).to_be_visible()
    expect(home.get_by_label("decimal")).to_be_visible()  # the message has unfolded its remedy
    home.get_by_label("decimal").select_option(",")
    home.get_by_role("button", name="Rank").click()
    expect(home.locator("#ranking")).to_contain_text("left out the 'total' row")


def test_the_keyboard_alone_gets_something_to_run_and_comes_back_to_it(home, scenario, server):
    # Playwright starts to catch file dialogs a moment after the first listener; a key is faster.
    home.on("filechooser", lambda _: None)
    home.set_viewport_size({"width": 360, "height": 700})
    home.get_by_role("link", name="API").focus()
    home.keyboard.press("Tab")
    with home.expect_file_chooser() as chooser:
        home.keyboard.press("Space")
    chooser.value.set_files(upload("data.csv", data_file()))
    expect(home.get_by_label("Target")).to_be_enabled()
    by_keyboard(home, home.get_by_role("button", name="Rank"))
    expect(home.locator("#ranking")).to_be_focused()
    expect(home.locator("#ranking h2")).to_have_text("Ranking for label in data.csv")

    command = shlex.split(home.get_by_role("region", name="Command", exact=True).inner_text())
    assert command[:5] == ["algorank", "search", "data.csv", "--target", "label"]
    assert command[-6:] == ["--scenario", scenario, "--url", server.url, "--only", HOSTILE]
    by_keyboard(home, home.get_by_text("Or as Python code"))
    expect(code := home.get_by_role("region", name="Python code")).to_contain_text("SVC(C=2.0)")
    home.context.grant_permissions(["clipboard-read", "clipboard-write"])
    by_keyboard(home, home.locator("#run-1 details button"))
    expect(home.get_by_role("button", name="Copied")).to_be_visible()
    assert home.evaluate("navigator.clipboard.readText()") == code.inner_text()
    assert fits_the_screen(home)

    home.get_by_role("radio", name=HOSTILE).press("ArrowDown")
    expect(code).to_have_text("parameters = {'n': 9}")
    expect(home.locator(".reasons")).to_contain_text("Your dataset has 60 rows.")

    home.locator("#ranking").get_by_role("link", name="auto").click()
    expect(home.get_by_role("heading", name="Model auto")).to_be_visible()
    home.go_back()
    expect(home.locator("#ranking h2")).to_have_text("Ranking for label in data.csv")
    drawn(home, "trade-off")


def test_errors_show_beside_their_field_and_the_file_stays(home, refusals):
    refusals.add(422)
    rank = home.get_by_role("button", name="Rank")
    rank.click()
    expect(home.locator("#file-error")).to_have_text("Choose a file.")

    home.set_input_files("#file", upload("data.csv", data_file()))
    expect(home.get_by_label("Target")).to_be_enabled()
    home.get_by_label("Task").select_option("regression")
    rank.click()
    expect(home.locator("#target-error")).to_contain_text("label")
    expect(home.get_by_label("Target")).to_be_focused()
    expect(home.locator("#file-error")).to_be_empty()

    home.get_by_label("Target").select_option("a")
    rank.click()
    expect(home.locator("#ranking")).to_contain_text("Regression")
    expect(home.locator("[aria-invalid]")).to_have_count(0)

    home.set_input_files("#file", upload("header.csv", "a,b\n"))
    expect(home.locator("#file-error")).to_contain_text("header.csv")
    expect(home.locator("#ranking")).to_be_empty()
    expect(home.get_by_label("Target")).to_be_disabled()
