"""HTTP calls: the key, timeouts, safe retries, pages, jobs, and problems as exceptions."""

import contextlib
import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import tenacity
from pydantic import BaseModel

from algorank import errors
from algorank.client.shortcut import Shortcut
from algorank.contract.common import NO_EFFECT, Page
from algorank.contract.jobs import Job
from algorank.files import replacing
from algorank.interface.bodies import as_json, given
from algorank.interface.recommender import OnProgress

DEFAULT_URL = "http://127.0.0.1:8000"
RETRY_SECONDS = 120.0
ERROR_OF_STATUS: dict[int, type[errors.AlgorankError]] = {
    400: errors.InvalidInput,
    401: errors.AccessDenied,
    403: errors.AccessDenied,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.LimitExceeded,
    422: errors.InvalidInput,
    429: errors.QueueFull,
    502: errors.Unavailable,
    503: errors.Unavailable,
    504: errors.Unavailable,
    507: errors.DiskFull,
}
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
BACKOFF = tenacity.wait_random_exponential(multiplier=0.1, max=5)

AnswerT = TypeVar("AnswerT", bound=BaseModel)
JobT = TypeVar("JobT", bound=Job)


def stated_url(url: str | None) -> str | None:
    """The address that the user set, if any."""
    return url or os.environ.get("ALGORANK_URL") or None


def scenario_path(scenario: str, *route: str) -> str:
    return "/".join(("/v1/scenarios", quote(scenario, safe=""), *route))


@lru_cache(maxsize=256)
def _address(url: str, path: str) -> httpx.URL:
    """httpx would parse a path twice for each call, and a session posts to one again and again."""
    return httpx.URL(url + path if path.startswith("/") else path)


class Transport:
    def __init__(
        self, url: str | None, api_key: str | None, timeout: float, retry_seconds: float
    ) -> None:
        self.url = (stated_url(url) or DEFAULT_URL).rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise errors.InvalidInput(f"{self.url!r} is no address like {DEFAULT_URL}.")
        key = api_key or os.environ.get("ALGORANK_API_KEY")
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 5)),
        )
        self._retry_seconds = retry_seconds
        self._has_answered = False
        self._shortcut: Shortcut | None = None

    def close(self) -> None:
        self._http.close()
        self._drop_shortcut()

    def send(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        repeatable: bool = True,
        stream: bool = False,
        headers: Mapping[str, str] | None = None,
        **request: Any,
    ) -> httpx.Response:
        """A call that is not `repeatable` is retried only where it surely had no effect."""
        if body is not None:
            request["content"] = as_json(body)
            headers = {"Content-Type": "application/json", **(headers or {})}

        def attempt() -> httpx.Response:
            if self._http.is_closed:
                raise errors.Unavailable("This client has been closed. Make a new one.")
            built = self._http.build_request(
                method, _address(self.url, path), headers=headers, **request
            )
            response = self._http.send(built, stream=stream)
            self._has_answered = True
            if response.is_error:
                response.read()
            return response.raise_for_status()

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: self._may_retry(error, repeatable)),
            wait=_pause,
            stop=_StopAfterRetrying(self._retry_seconds),
            reraise=True,
        )
        try:
            return retrying(attempt)
        except httpx.HTTPStatusError as error:
            raise _refusal(error.response) from None
        except httpx.ReadTimeout as error:
            raise errors.Unavailable(
                f"{self.url} took the request, but gave no answer in time. Try again, or give the "
                "client a longer timeout."
            ) from error
        except httpx.TransportError as error:
            raise errors.NoAnswer(
                f"Nothing answers at {self.url} ({error}). Start a server with `algorank serve`, "
                "or give the address of yours with --url or ALGORANK_URL."
            ) from error

    def call(self, answer: type[AnswerT], *request: Any, **options: Any) -> AnswerT:
        return answer.model_validate_json(self.send(*request, **options).content)

    def post_often(self, answer: type[AnswerT], path: str, body: Mapping[str, Any]) -> AnswerT:
        """A small call that may be repeated. Once one has gone well, the next take a shortcut."""
        if (shortcut := self._shortcut) and not self._http.is_closed:
            if content := shortcut.post(_address(self.url, path), as_json(body).encode()):
                return answer.model_validate_json(content)
            self._drop_shortcut()
        response = self.send("POST", path, body)
        self._shortcut = self._shortcut or Shortcut.like(response)
        return answer.model_validate_json(response.content)

    def pages(self, page_type: type[Page[AnswerT]], path: str, **filters: str) -> Iterator[AnswerT]:
        cursor = None
        while True:
            params = given(limit=1000, cursor=cursor, **filters)
            page = self.call(page_type, "GET", path, params=params)
            yield from page.items
            if (cursor := page.next_cursor) is None:
                return

    def wait(self, kind: type[JobT], started: httpx.Response, on_progress: OnProgress) -> JobT:
        """The job that a 202 announced, once it is ready. Ctrl-C cancels it."""
        location = started.headers["Location"]
        job, pause = kind.model_validate_json(started.content), 0.05
        try:
            while job.status in ("queued", "running"):
                if on_progress:
                    on_progress(job)
                time.sleep(pause)
                job, pause = self.call(kind, "GET", location), min(pause * 1.3, 0.5)
        except KeyboardInterrupt:
            self.send("POST", f"{location}/cancel")
            raise
        if job.status != "ready":
            raise errors.JobFailed(job.error or f"The {kind.__name__.lower()} was cancelled.")
        return job

    def download(self, path: str, target: Path, params: Mapping[str, str]) -> None:
        response = self.send("GET", path, stream=True, params=params)
        try:
            with contextlib.closing(response), replacing(target) as new, new.open("wb") as file:
                file.writelines(response.iter_bytes())
        except httpx.TransportError as error:
            raise errors.Unavailable(
                f"The download from {self.url} was cut short ({error}), so {target} is as it was. "
                "Try again."
            ) from error

    def _drop_shortcut(self) -> None:
        shortcut, self._shortcut = self._shortcut, None
        if shortcut:
            shortcut.close()

    def _may_retry(self, error: BaseException, repeatable: bool) -> bool:
        if isinstance(error, httpx.HTTPStatusError):
            status, had_no_effect = error.response.status_code, NO_EFFECT in error.response.headers
            return status == 429 or had_no_effect or (repeatable and status in (502, 503, 504))
        if isinstance(error, httpx.ReadTimeout):
            return repeatable
        # A server that never answered is probably not started: say so at once.
        return self._has_answered and isinstance(
            error, httpx.TransportError if repeatable else NEVER_SENT
        )


@dataclass
class _StopAfterRetrying:
    """Counts from the first failure, since an upload or a timeout may itself take that long."""

    seconds: float
    first_failure: float | None = None

    def __call__(self, state: tenacity.RetryCallState) -> bool:
        self.first_failure = self.first_failure or time.monotonic()
        return time.monotonic() + state.upcoming_sleep - self.first_failure >= self.seconds


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = ""
    if isinstance(error, httpx.HTTPStatusError):
        asked = error.response.headers.get("Retry-After", "")
    return BACKOFF(state) + (int(asked) if asked.isdecimal() else 0)


def _refusal(response: httpx.Response) -> errors.AlgorankError:
    detail = f"{response.url} answered {response.status_code} {response.reason_phrase}."
    if response.headers.get("Content-Type") == "application/problem+json":
        detail = response.json()["detail"]
    return ERROR_OF_STATUS.get(response.status_code, errors.AlgorankError)(detail)
