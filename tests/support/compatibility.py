"""Finds what a new OpenAPI document would break for a client of an old one."""

from algorank.access.callers import ROLES

LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def breaking_changes(old, new):
    compare = _Comparison(old["components"]["schemas"], new["components"]["schemas"])
    for path, operations in old["paths"].items():
        for method, before in operations.items():
            where = f"{method.upper()} {path}"
            if (after := new["paths"].get(path, {}).get(method)) is None:
                yield f"{where} is gone"
                continue
            if _role(after) > _role(before):
                yield f"{where} needs another role"
            yield from compare.schemas(_request(before), _request(after), where, sent=True)
            yield from compare.schemas(_answers(before), _answers(after), where, sent=False)


def _role(operation):
    (role,) = operation.get("security", [{"key": [None]}])[0]["key"]
    return (None, *ROLES).index(role)


def _request(operation):
    """The parameters and the body as the schema of one object."""
    parts = [(p["name"], p["schema"], p["required"]) for p in operation.get("parameters", [])]
    body = operation.get("requestBody", {})
    parts += [
        (kind, c["schema"], body.get("required")) for kind, c in body.get("content", {}).items()
    ]
    return {
        "properties": {name: schema for name, schema, _ in parts},
        "required": [name for name, _, required in parts if required],
    }


def _answers(operation):
    return {
        "properties": {
            f"{status} {kind}": content.get("schema", {})
            for status, response in operation["responses"].items()
            for kind, content in response.get("content", {"empty": {}}).items()
        }
    }


class _Comparison:
    def __init__(self, old_schemas, new_schemas):
        self.old_schemas, self.new_schemas = old_schemas, new_schemas

    def schemas(self, old, new, where, sent):
        """What is sent may only widen. What is received may only narrow, or gain fields."""
        olds, news = _by_type(old, self.old_schemas), _by_type(new, self.new_schemas)
        for kind in olds.keys() - news.keys() if sent else news.keys() - olds.keys():
            yield f"{where} {'no longer takes' if sent else 'may now be'} {kind}"
        for kind in olds.keys() & news.keys():
            before, after = olds[kind], news[kind]
            yield from self._fields(before, after, where, sent)
            if sent:
                yield from _narrowed(before, after, where)
            for inner in ("items", "additionalProperties"):
                if isinstance(before.get(inner), dict):
                    yield from self.schemas(before[inner], after[inner], where, sent)

    def _fields(self, before, after, where, sent):
        was, now = set(before.get("required", ())), set(after.get("required", ()))
        for name in now - was if sent else was - now:
            yield f"{where} {name} is now {'required' if sent else 'optional'}"
        for name, schema in before.get("properties", {}).items():
            if name in after.get("properties", {}):
                yield from self.schemas(schema, after["properties"][name], f"{where} {name}", sent)
            else:
                yield f"{where} {name} is gone"


def _by_type(schema, schemas):
    if "$ref" in schema:
        return _by_type(schemas[schema["$ref"].rpartition("/")[2]], schemas)
    if "anyOf" in schema:
        return {k: v for option in schema["anyOf"] for k, v in _by_type(option, schemas).items()}
    return {schema.get("type", "object"): schema}


def _narrowed(before, after, where):
    tighter = [k for k in LOWER_BOUNDS if k in after and after[k] > before.get(k, -float("inf"))]
    tighter += [k for k in UPPER_BOUNDS if k in after and after[k] < before.get(k, float("inf"))]
    if "enum" in after and not set(before.get("enum", [...])) <= set(after["enum"]):
        tighter.append("enum")
    if after.get("pattern", before.get("pattern")) != before.get("pattern"):
        tighter.append("pattern")
    return [f"{where} has a tighter {name}" for name in tighter]
