"""What the tests of the pages share."""

import contextlib
import socket
import threading

import numpy as np
import uvicorn

from algorank.db.migrate import migrate
from algorank.db.store import Store
from algorank.server.app import create_app
from algorank.services.keys import Keyring
from algorank.settings import Settings
from support.server import wait_for

PHONE = {"width": 360, "height": 700}
HOSTILE = "<img src=x onerror=alert(1)>"
# Plotly would turn this one into a link, and the quote would end an attribute.
MARKUP = "<a href='/x'>a&amp;b</a>"
ALGORITHMS = [HOSTILE, "forest", MARKUP, "stump"]  # best first, on every dataset and fold
DATASETS = [f"<b>d{row:02}</b>" for row in range(12)]


def fold_results():
    rng = np.random.default_rng(0)
    return [
        {
            "dataset": dataset,
            "algorithm": algorithm,
            "fold": fold,
            "score": 0.9 - 0.1 * place + rng.uniform(0, 0.02),
            "runtime": 1.0 / (place + 1),
        }
        for dataset in DATASETS
        for place, algorithm in enumerate(ALGORITHMS)
        for fold in range(8)
    ]


def upload(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def data_file(target="label"):
    rng = np.random.default_rng(0)
    rows = [f"{a:.3f},{b:.3f},{'yes' if a > b else 'no'}" for a, b in rng.random((60, 2))]
    return "\n".join([f"a,b,{target}", *rows])


def drawn(page, chart):
    """The chart, once plotly has drawn it."""
    page.locator(f"#{chart} .cartesianlayer .subplot").first.wait_for(state="attached")
    return page.locator(f"#{chart}")


def hover_text(page, element, **where):
    element.hover(force=True, **where)
    return page.locator(".hovertext").text_content()


def fits_the_screen(page):
    page.wait_for_load_state()  # its styles too
    return page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


def by_keyboard(page, control, key="Enter"):
    """Reaches the control by Tab, from the one before it, and presses the key."""
    control.wait_for()
    page.wait_for_load_state()  # its scripts too
    control.press("Shift+Tab")
    page.keyboard.press("Tab")
    assert control.evaluate("each => each === document.activeElement"), "Tab does not reach it"
    page.keyboard.press(key)


def cells(page, table):
    """The rows in the body of a table, as texts."""
    rows = page.get_by_role("region", name=table, exact=True).locator("tbody tr")
    rows.first.wait_for()
    return rows.evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.innerText.trim()))")


@contextlib.contextmanager
def serving(**settings):
    """The URL of an application in this process. No worker runs, so jobs stay in the queue."""
    store = Store(Settings(**settings))
    with contextlib.closing(store), socket.create_server(("127.0.0.1", 0)) as listener:
        migrate(store)
        app = create_app(store, Keyring(store, beyond_loopback=False))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            wait_for(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
