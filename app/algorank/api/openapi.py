"""Completes FastAPI's OpenAPI document: problem documents, keys, and an example on every route."""

from typing import Any

from algorank.access.callers import BEARER
from algorank.api.examples import ANSWERS, OTHER_ANSWERS, REQUESTS
from algorank.contract.common import Problem

Node = dict[str, Any]
SCHEMAS = "#/components/schemas/"


def complete(document: Node) -> Node:
    schemas = document["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    problem = Problem.model_json_schema(ref_template=SCHEMAS + "{model}", mode="serialization")
    schemas |= problem.pop("$defs") | {"Problem": problem}
    scheme = BEARER.model.model_dump(mode="json", by_alias=True, exclude_none=True)
    document["components"]["securitySchemes"] = {BEARER.scheme_name: scheme}

    for operations in document["paths"].values():
        for operation in operations.values():
            _add_problems(operation["responses"])
            _add_examples(operation)
    return document


def _add_problems(responses: Node) -> None:
    responses.pop("422", None)
    for statuses, description in (
        ("4XX", "Refused, and nothing was stored. `detail` names the cause and the remedy."),
        ("503", "The database is away or busy. Try again after `Retry-After` seconds."),
        ("507", "A disk is full, or refuses a write. Nothing was stored."),
    ):
        content = {"application/problem+json": {"schema": {"$ref": SCHEMAS + "Problem"}}}
        responses[statuses] = {"description": description, "content": content}


def _add_examples(operation: Node) -> None:
    for body in operation.get("requestBody", {}).get("content", {}).values():
        body["example"] = REQUESTS[_name(body["schema"])]
    for response in operation["responses"].values():
        for media_type, body in response.get("content", {}).items():
            body["example"] = OTHER_ANSWERS.get(media_type) or _answer(_name(body["schema"]))


def _name(schema: Node) -> str:
    return schema.get("anyOf", [schema])[0]["$ref"].removeprefix(SCHEMAS)


def _answer(name: str) -> Node:
    if name.startswith("Page_"):
        return {"items": [ANSWERS[name.removeprefix("Page_").rstrip("_")]], "next_cursor": None}
    return ANSWERS[name]
