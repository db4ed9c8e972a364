"""A session's steps take a shortcut past httpx, and leave whatever goes wrong to it."""

from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler
from unittest.mock import Mock

import httpx
import pytest
from pydantic import RootModel

from algorank import Conflict, Unavailable
from algorank.client import shortcut
from algorank.client.transport import Transport
from support.server import serving

Echo = RootModel[dict]
WHOLE = b'HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\n{"n": 1}'
CHUNKED = (
    b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n{"n":\r\n3\r\n 1}\r\n0\r\n\r\n'
)
LAST = WHOLE.replace(b"OK\r\n", b"OK\r\nConnection: close\r\n")
CONFLICT = b"HTTP/1.1 409 Conflict\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


@contextmanager
def scripted(*answers, url=None):
    """A transport to a server that gives these answers in turn, and the requests that it got."""
    got, left = [], [LAST, *answers]

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            self.body = self.rfile.read(int(self.headers["Content-Length"]))
            got.append((self.path, self.headers, self.body, self.client_address))
            self.wfile.write(answer := left.pop(0))
            self.close_connection = answer not in (WHOLE, CHUNKED)

    with serving(Handler) as own, pytest.MonkeyPatch.context() as patch:
        patch.setenv("http_proxy", own if url else "")
        patch.setenv("no_proxy", "")
        with closing(Transport(url or f"{own}/under", "secret", 30, 0)) as transport:
            step(transport)
            yield transport, got


def step(transport):
    return transport.post_often(Echo, "/step", {"algorithm": "é"}).root


def test_later_steps_send_the_same_over_one_connection_without_httpx(monkeypatch):
    with scripted(WHOLE, CHUNKED, WHOLE) as (transport, got):
        monkeypatch.setattr(httpx.Client, "send", pytest.fail)
        assert [step(transport) for _ in range(3)] == [{"n": 1}] * 3
    sent = {(path, head["Authorization"], head["Host"], body) for path, head, body, _ in got}
    assert len(sent) == 1
    assert got[-1][0] == "/under/step"
    assert len({address for *_, address in got[1:]}) == 1


@pytest.mark.parametrize("mishap", [b"", WHOLE[:-3], b"no HTTP at all\r\n\r\n"])
def test_a_step_whose_answer_is_lost_is_sent_again(mishap):
    with scripted(mishap, LAST, WHOLE) as (transport, got):
        assert [step(transport), step(transport)] == [{"n": 1}] * 2
    assert len(got) == 4


def test_a_refusal_is_raised_as_any_other():
    with scripted(CONFLICT, CONFLICT) as (transport, _), pytest.raises(Conflict):
        step(transport)


def test_a_connection_that_was_long_idle_is_not_trusted(monkeypatch):
    monkeypatch.setattr(shortcut, "time", Mock(monotonic=Mock(side_effect=[0, 60, 60])))
    with scripted(WHOLE, WHOLE) as (transport, got):
        step(transport), step(transport)
    assert got[1][-1] != got[2][-1]


def test_a_proxy_is_never_passed_by(monkeypatch):
    monkeypatch.setattr(shortcut.Shortcut, "post", pytest.fail)
    with scripted(LAST, url="http://127.0.0.1:1") as (transport, got):
        step(transport)
    assert [path for path, *_ in got] == ["http://127.0.0.1:1/step"] * 2


def test_a_closed_client_takes_no_shortcut():
    with scripted(WHOLE) as (transport, _):
        step(transport)
    with pytest.raises(Unavailable, match="closed"):
        step(transport)
