"""The pages: templates over the services that the API uses."""

import re
from urllib.parse import quote

from fastapi import FastAPI, Request, Response

from algorank.access import KEY_COOKIE
from algorank.contract.common import Problem
from algorank.web.assets import add_assets
from algorank.web.pages import ROUTERS
from algorank.web.pages.sign_in import sign_in_form
from algorank.web.rendering import render

__all__ = ["add_assets", "add_pages", "problem_page", "wants_page"]

API_REMEDY = re.compile(r" (GET /v1/|/docs ).*")  # the page has links in its place


def add_pages(app: FastAPI) -> None:
    for router in ROUTERS:
        app.include_router(router, include_in_schema=False)


def wants_page(request: Request) -> bool:
    """The pages' own scripts do not: they get a problem document, and show it in place."""
    is_api = request.scope["path"].startswith(("/v1/", "/health", "/metrics"))
    return not is_api and "text/html" in request.headers.get("accept", "")


def problem_page(request: Request, problem: Problem) -> Response:
    if problem.status != 401:
        detail = API_REMEDY.sub("", problem.detail) if problem.status == 404 else problem.detail
        return render(request, "problem.html", problem.status, problem=problem, detail=detail)
    path, query = quote(request.scope["path"], errors="replace"), request.scope["query_string"]
    here = f"{path}?{query.decode('latin-1')}" if query else path
    error = problem.detail if KEY_COOKIE in request.cookies else ""
    return sign_in_form(request, here if request.method == "GET" else "/", 401, error)
