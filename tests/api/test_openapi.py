"""The OpenAPI document: its examples are true, and no input makes a route fail."""

import json
import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import response_schema_conformance

from algorank.api.examples import ANSWERS, REQUESTS
from algorank.contract import common, history, jobs, rankings, service, sessions
from support.service import api_alone, bearer, create, ladder, new_database, ok

CONTRACT = {
    name: model
    for module in (common, history, jobs, rankings, service, sessions)
    for name, model in vars(module).items()
}
NASTY = [r'"\u0000"', r'"\udc00"', "1e999", "-1e999", "NaN", "1e308", "1" + "0" * 30]


@pytest.fixture(scope="module")
def api(server):
    with api_alone(new_database(server), api_key="fuzz", max_queued_jobs=10_000) as http:
        http.headers.update(bearer("fuzz"))
        yield http


@pytest.fixture(scope="module")
def document(api):
    return ok(api.get("/openapi.json"))


def operations(document):
    """Deletes come last, so that the others find something to work on."""
    found = [
        (m.upper(), path, op) for path, ops in document["paths"].items() for m, op in ops.items()
    ]
    return sorted(found, key=lambda operation: operation[0] == "DELETE")


def real_names(api, template):
    """Path parameters that name something, so that a request gets past the 404."""
    path = create(api, "tabular", ladder(["forest", "linear"]))
    known = {"scenario": "tabular"}
    if "{id}" in template:
        session = ok(api.post(f"{path}/sessions", json={}), 201)
        known["id"] = session["model" if "/models/" in template else "id"]
    return {name: known[name] for name in re.findall(r"\{(\w+)\}", template)}


def test_every_route_has_a_description_and_an_example(document):
    for method, path, operation in operations(document):
        assert operation["description"], (method, path)
        bodies = [operation.get("requestBody", {}), *operation["responses"].values()]
        contents = [content for body in bodies for content in body.get("content", {}).values()]
        assert contents
        assert all(content["example"] for content in contents), (method, path)


@pytest.mark.parametrize("name", ANSWERS)
def test_an_example_answer_has_exactly_the_fields_of_its_schema(name):
    assert CONTRACT[name](**ANSWERS[name]).model_dump(mode="json") == ANSWERS[name]


def test_the_example_requests_succeed(api, document):
    sent = set()
    for method, template, operation in operations(document):
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            url = template.format(**real_names(api, template))
            if template.endswith("/publish"):
                api.post(url.replace("publish", "results"), json=REQUESTS["Tell"])
            answer = api.request(method, url, json=body["example"])
            assert answer.is_success, answer.text
            sent.add(operation["operationId"])
    assert {"post_result", "rank", "add_results"} < sent


def test_the_docs_page_loads_nothing_from_elsewhere(api):
    addresses = re.findall(r'(?:src|href)="(.*?)"', api.get("/docs").text)
    assert addresses
    assert all(address.startswith("/") and api.get(address).is_success for address in addresses)


def test_generated_requests_cause_no_fault_and_get_documented_answers(api, document):
    schema = schemathesis.openapi.from_asgi("/openapi.json", api.app)
    for method, template, _ in operations(document):
        operation, names = schema[template][method], real_names(api, template)
        modes = (
            operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        )

        @settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(case=st.one_of(*modes))
        def send(names, case):
            case.path_parameters = names
            answer = case.call(headers={"Authorization": api.headers["Authorization"]})
            assert answer.status_code < 500, answer.text
            case.validate_response(answer, checks=[response_schema_conformance])

        send(names)


def test_no_field_of_any_example_can_be_made_to_cause_a_fault(api, document):
    """Puts what JSON generators avoid, such as lone surrogates, in place of each key and value."""
    for method, template, operation in operations(document):
        if not (
            body := operation.get("requestBody", {}).get("content", {}).get("application/json")
        ):
            continue
        url, text = template.format(**real_names(api, template)), json.dumps(body["example"])
        for token in re.finditer(r'"[^"]*"|[\d.]+|null', text):
            for nasty in NASTY:
                content = text[: token.start()] + nasty + text[token.end() :]
                answer = api.request(
                    method, url, content=content, headers={"content-type": "application/json"}
                )
                assert answer.status_code < 500, content
