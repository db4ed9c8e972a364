"""Form fields made from a pydantic model, so a new option appears on its page by itself."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from pydantic import BaseModel


@dataclass(frozen=True)
class Field:
    key: str  # in the model
    name: str  # in the form
    help: str
    default: str
    choices: dict[str, Any]  # by the text that stands for each; empty if anything may be typed
    is_list: bool
    is_text: bool
    value: str = ""  # that the form opens with

    def parse(self, typed: str) -> Any:
        """Numbers stay text, since the model converts them and says what is wrong with them."""
        if not (self.is_text or self.is_list) and "/" in typed:
            with suppress(ValueError, ArithmeticError):
                return float(Fraction(typed))  # q is usually written as 1/16
        if not self.is_list:
            return self.choices.get(typed, typed)
        # Text may hold commas, so it comes one item to a line.
        items = typed.splitlines() if self.is_text else typed.replace(",", " ").split()
        return [item.strip() for item in items if item.strip()]


def fields_of(model: type[BaseModel], prefix: str = "", skip: Collection[str] = ()) -> list[Field]:
    fields = []
    for key, schema in model.model_json_schema()["properties"].items():
        if key in skip:
            continue
        kind = schema.get("anyOf", [schema])[0]
        choices = [True, False] if kind.get("type") == "boolean" else kind.get("enum", [])
        fields.append(
            Field(
                key=key,
                name=prefix + key,
                help=schema.get("description", ""),
                default=_text(schema.get("default")),
                choices={_text(choice): choice for choice in choices},
                is_list=kind.get("type") == "array",
                is_text=kind.get("items", kind).get("type") == "string",
            )
        )
    return fields


def filled(fields: Iterable[Field], values: Mapping[str, Any]) -> list[Field]:
    def with_value(field: Field) -> Field:
        value = values.get(field.key)
        in_lines = field.is_list and field.is_text
        text = "\n".join(value or ()) if in_lines else _text(value)
        return field if text == field.default else replace(field, value=text)

    return [with_value(field) for field in fields]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)
