import io
import threading

import pytest

from algorank.cli import data_file
from algorank.cli.common import TextConsole


@pytest.mark.parametrize("on_a_terminal", [True, False])
def test_a_long_step_is_shown_while_it_runs(monkeypatch, on_a_terminal):
    shown = threading.Event()

    class Screen(io.StringIO):
        def write(self, text):
            if "Reading [b].csv" in text:
                shown.set()

    console = TextConsole(file=Screen(), force_terminal=on_a_terminal, force_interactive=True)
    monkeypatch.setattr(data_file, "messages", console)
    monkeypatch.setattr(data_file, "_PATIENCE_SECONDS", 0)
    with data_file.working("Reading [b].csv"):
        assert shown.wait(10)
