"""Checks a request as a server with its default limits would."""

import json
from typing import TypeVar

import pydantic

from algorank.contract.validation import check_value, faults_of, summarise
from algorank.errors import InvalidInput
from algorank.formats.options import ReadLimits
from algorank.interface.bodies import Body, as_json

RequestT = TypeVar("RequestT", bound=pydantic.BaseModel)


def read_request(kind: type[RequestT], body: Body) -> RequestT:
    document = json.loads(as_json(body))
    check_value(document, ReadLimits())
    try:
        return kind.model_validate(document)
    except pydantic.ValidationError as error:
        errors = ({**each, "loc": ("body", *each["loc"])} for each in error.errors())
        raise InvalidInput(summarise(faults_of(errors))) from None
