"""A short way to the server for a session's steps.

httpx spends longer on a small request than `auto` does on choosing a test: 2.3 ms, where urllib3
takes 1.2, http.client 0.7, and a socket with httptools' parser 0.2. This knows only the case that
goes well, and leaves every other to httpx.
"""

import socket
import time
from collections import deque
from contextlib import suppress
from typing import Self
from urllib.request import getproxies, proxy_bypass

import httptools
import httpx

FAILURES = (OSError, httptools.HttpParserError, httptools.HttpParserUpgrade)
MOST_IDLE_SECONDS = 5  # as in httpx: a firewall may forget an idle connection, and tell neither end


class Shortcut:
    """Posts as the `example` was posted. Threads may share it."""

    def __init__(self, example: httpx.Request) -> None:
        self._address = example.url.raw_host.decode(), example.url.port or 80
        self._timeouts = example.extensions["timeout"]
        self._headers = b"".join(
            b"%s: %s\r\n" % (name, value)
            for name, value in example.headers.raw
            if name.lower() not in (b"content-length", b"accept-encoding")
        )
        self._idle: deque[tuple[socket.socket, float]] = deque()  # and since when

    @classmethod
    def like(cls, answered: httpx.Response) -> Self | None:
        """If this answer came by plain HTTP, through no proxy, on a connection that stays open."""
        url = answered.request.url
        if url.scheme != "http" or answered.http_version != "HTTP/1.1":
            return None
        if getproxies().keys() & {"http", "all"} and not proxy_bypass(url.host):
            return None
        return cls(answered.request)

    def post(self, url: httpx.URL, body: bytes) -> bytes | None:
        """The body of a 200. After None, the request may or may not have had its effect."""
        head = b"POST %s HTTP/1.1\r\n%s" % (url.raw_path, self._headers)
        with suppress(*FAILURES):
            connection, stays_open = self._connection(), False
            try:
                connection.sendall(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body))
                answer = _Answer(connection)
                stays_open = answer.stays_open
                return answer.body if answer.status == 200 else None
            finally:
                if stays_open:
                    self._idle.append((connection, time.monotonic()))
                else:
                    connection.close()
        return None

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    def _connection(self) -> socket.socket:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < MOST_IDLE_SECONDS:
                    return connection
                connection.close()
        connection = socket.create_connection(self._address, self._timeouts["connect"])
        connection.settimeout(self._timeouts["read"])
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return connection


class _Answer:
    """Reads one whole answer. The parser calls the methods."""

    def __init__(self, connection: socket.socket) -> None:
        self.status, self.body, self.stays_open = 0, b"", False
        self._parser = httptools.HttpResponseParser(self)
        while not self.status:
            if not (received := connection.recv(2**16)):
                raise ConnectionResetError
            self._parser.feed_data(received)
        del self._parser  # it refers to this object

    def on_body(self, part: bytes) -> None:
        self.body += part

    def on_message_complete(self) -> None:
        self.status = self._parser.get_status_code()
        self.stays_open = self.status >= 200 and self._parser.should_keep_alive()
