"""The client retries what is safe to retry, and explains what it cannot do."""

import socket
from http.server import BaseHTTPRequestHandler
from unittest.mock import Mock

import httpx
import pytest

from algorank import Client, Conflict, NotFound, Unavailable
from support.server import run_cli, serving


@pytest.fixture
def lossy_url(server):
    """A proxy that passes every request on, and loses every other answer to a POST."""

    class Proxy(BaseHTTPRequestHandler):
        posts = 0

        def do_GET(self):
            self.reply(self.forward())

        def do_POST(self):
            answer = self.forward()
            Proxy.posts += 1
            if Proxy.posts % 2 == 0:
                self.reply(answer)

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            return httpx.request(
                self.command, server.url + self.path, content=body, headers=dict(self.headers)
            )

        def reply(self, answer):
            self.send_response(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)

    with serving(Proxy) as url:
        yield url


def test_lost_answers_neither_repeat_nor_lose_a_step(lossy_url, http, path, scenario_name):
    with Client(lossy_url) as client:
        client.health()
        session = client.start_session(scenario_name)
        for test in session:
            session.tell(test.algorithm, 0.5, runtime=1)
    (only,) = http.get(f"{path}/sessions").json()["items"]
    assert (only["tests"], only["compute_seconds"]) == (4, 4)


def test_a_fit_is_not_sent_twice(lossy_url, http, path, scenario_name):
    with Client(lossy_url) as client:
        client.health()
        with pytest.raises(Unavailable):
            client.fit(scenario_name, "portfolio")
    methods = [model["method"] for model in http.get(f"{path}/models").json()["items"]]
    assert methods.count("portfolio") == 1


def test_a_read_timeout_is_retried_even_if_it_took_all_the_time_for_retries(monkeypatch):
    def time_out_once(_, request):
        asked.append(request)
        if len(asked) == 1:
            clock.return_value += 120
            raise httpx.ReadTimeout("timed out")
        return httpx.Response(200, json={"items": []})

    asked, clock = [], Mock(return_value=1.0)
    for module in ("tenacity", "algorank.client.transport"):
        monkeypatch.setattr(f"{module}.time", Mock(monotonic=clock))
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", time_out_once)
    with Client("http://127.0.0.1") as client:
        assert client.scenarios() == []


def test_refusals_become_exceptions_with_the_servers_words(client, path, scenario_name):
    with pytest.raises(NotFound, match="no scenario 'absent'"):
        client.rank("absent")
    with pytest.raises(Conflict, match="holds results for"):
        client.create_scenario(scenario_name, metric="rmse", direction="minimize")


@pytest.mark.slow
def test_a_command_says_how_to_start_the_server():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        finished = run_cli("keys", "list", url=f"http://127.0.0.1:{unanswered.getsockname()[1]}")
    assert finished.returncode == 1
    assert "algorank serve" in finished.stderr
