"""Static files: our own, and the plotly.js that the `plotly` package carries."""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from algorank.access import PUBLIC

_PLOTLY = distribution("plotly")
PLOTLY_URL = f"/static/plotly-{_PLOTLY.version}.min.js"


class _RevalidatedFiles(StaticFiles):
    """Without the header a browser would keep the scripts of the release before."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


def add_assets(app: FastAPI) -> None:
    app.add_api_route(PLOTLY_URL, plotly_js, dependencies=[PUBLIC], include_in_schema=False)
    app.mount("/static", _RevalidatedFiles(directory=Path(__file__).with_name("static")))


def plotly_js() -> FileResponse:
    path = str(_PLOTLY.locate_file("plotly/package_data/plotly.min.js"))
    return FileResponse(path, headers={"Cache-Control": "max-age=31536000, immutable"})
