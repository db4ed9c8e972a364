"""Completes FastAPI's OpenAPI document: problem documents, keys, and an example on every route."""

from collections.abc import Callable
from typing import Any

from algorank.api.examples import ANSWERS, OTHER_ANSWERS, REQUESTS
from algorank.contract.common import Problem
from algorank.contract.service import Role

Node = dict[str, Any]
SCHEMAS = "#/components/schemas/"


def complete(document: Node, role_needed: Callable[[str, str], Role | None]) -> Node:
    schemas = document["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    problem = Problem.model_json_schema(ref_template=SCHEMAS + "{model}", mode="serialization")
    schemas |= problem.pop("$defs") | {"Problem": problem}
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            _add_problems(operation["responses"])
            _add_examples(operation)
            if role := role_needed(method.upper(), path):
                operation["security"] = [{"key": [role]}, {}]  # an open server needs none
    return document


def _add_problems(responses: Node) -> None:
    responses.pop("422", None)
    for statuses, description in (
        ("4XX", "Refused, and nothing was stored. `detail` names the cause and the remedy."),
        ("503", "The database is away or busy. Try again after `Retry-After` seconds."),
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
