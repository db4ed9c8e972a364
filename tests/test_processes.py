"""What a child process guarantees, whoever starts it and however they end."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from algorank.processes import CallFailed, Child
from support.server import is_gone, wait_for

pytestmark = pytest.mark.slow

# It has no `__main__` guard.
SCRIPT = """
import functools, os, signal, sys, time
from algorank.processes import Child

print("started", flush=True)
signal.signal(signal.SIGINT, lambda *_: None)
child = Child(1e9, last_words=functools.partial(os.mkdir, "last-words"))
os.killpg(0, signal.SIGINT)  # as a terminal sends it, while the child is still starting
child.submit(print, "chatter").result()
os.killpg(0, signal.SIGINT)
print(child.submit(os.getpid).result(), flush=True)
child.submit(time.sleep, 600).result()
"""


def test_a_script_runs_once_keeps_ctrl_c_to_itself_and_takes_its_child_along(tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts" / "script.py").write_text(SCRIPT)
    (tmp_path / "random.py").write_text("raise SystemExit('not the real one')")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "scripts/script.py"]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as script:
        try:
            assert script.stdout.readline() == "started\n"
            child = psutil.Process(int(script.stdout.readline()))
        finally:
            script.kill()
        assert script.communicate(timeout=60) == ("", "")
    wait_for(lambda: is_gone(child))
    assert (tmp_path / "last-words").exists()


def test_a_timeout_spares_the_child_and_a_kill_is_taken_for_lack_of_memory():
    with closing(Child(1e9)) as child:
        first = child.submit(os.getpid).result()
        with pytest.raises(CallFailed, match="out of time"):
            child.submit(time.sleep, 600, seconds=0.1).result()
        assert child.submit(os.getpid).result() == first
        assert child.submit(signal.raise_signal, signal.SIGKILL).exception().status == "memout"
        assert not child.alive
