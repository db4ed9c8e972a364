"""Refuses a request that is too large, by its stated length or as soon as it passes the limit."""

from fastapi import HTTPException, Request
from starlette.types import Message, Receive

from algorank.contract.validation import check_value
from algorank.settings import Settings


def check_address(request: Request, settings: Settings) -> None:
    check_value(request.scope["path"], settings, "The path")
    if request.scope["query_string"]:
        for name, value in request.query_params.multi_items():
            check_value(value, settings, name)


def limited_receive(request: Request, settings: Settings) -> Receive:
    path, setting = request.scope["path"], "max_body_bytes"
    if path.endswith("/imports"):
        setting = "max_upload_bytes"
    elif path.startswith(("/v1/metafeatures", "/recommend")):
        setting = "max_data_file_bytes"
    most, received = getattr(settings, setting), 0

    def check(size: int) -> None:
        if size > most:
            raise HTTPException(
                413,
                f"The body may have {most:,} bytes (ALGORANK_{setting.upper()}). Send it in "
                "parts, or as a compressed file.",
            )

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("content-length", 0)))
    return receive
