"""Logs go to standard error: one JSON object a line, or plain text on a terminal."""

import contextlib
import logging
import sys

import structlog

# Libraries whose ordinary messages repeat ours.
QUIET = ("alembic", "httpx", "numba", "procrastinate", "uvicorn")


class _Writer(structlog.WriteLogger):
    """A log on a full disk loses its lines, and fails no request or job."""

    def msg(self, message: str) -> None:
        with contextlib.suppress(OSError):
            super().msg(message)

    debug = info = warning = error = exception = msg


def configure_logs(level: str) -> None:
    stamped: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,  # a plain traceback: no locals, so no secrets
    ]
    render: structlog.typing.Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        render = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    structlog.configure(
        processors=[*stamped, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Writer(sys.stderr),
        cache_logger_on_first_use=True,
    )

    handler = logging.StreamHandler()
    formatter = structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=stamped)
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=level.upper(), force=True)
    for name in QUIET:
        logging.getLogger(name).setLevel(logging.ERROR if level == "error" else logging.WARNING)
