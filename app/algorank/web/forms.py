"""Reading a submitted form. Each fault names its field, so the page shows it beside that field."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, BinaryIO, Generic, TypeVar

from fastapi import Depends, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData, UploadFile

from algorank.contract.validation import check_value, faults_of
from algorank.errors import Conflict, InvalidInput, NotFound
from algorank.settings import Settings
from algorank.web.fields import fields_of

ModelT = TypeVar("ModelT", bound=BaseModel)


def refusal(field: str, message: str) -> RequestValidationError:
    return RequestValidationError([_fault(field, message)])


@contextmanager
def blaming(field: str) -> Iterator[None]:
    try:
        yield
    except (InvalidInput, NotFound, Conflict) as error:
        raise refusal(field, str(error)) from None


@dataclass(frozen=True)
class Form:
    data: FormData
    settings: Settings

    def texts(self, name: str) -> list[str]:
        """Those that are not blank."""
        values = [value.strip() for value in self.data.getlist(name) if isinstance(value, str)]
        with blaming(name):
            for value in values:
                check_value(value, self.settings, name)
        return [value for value in values if value]

    def text(self, name: str) -> str:
        return next(reversed(self.texts(name)), "")

    def file(self, name: str) -> tuple[str, BinaryIO]:
        upload = self.data.get(name)
        if not isinstance(upload, UploadFile) or not upload.filename:
            raise refusal(name, "Choose a file.")
        return upload.filename, upload.file

    def read(self, model: type[ModelT], prefix: str = "") -> ModelT:
        """The fields of `fields_of(model, prefix)`. One that is blank keeps its default."""
        given = {
            field.key: field.parse(typed)
            for field in fields_of(model, prefix)
            if (typed := self.text(field.name))
        }
        try:
            return model.model_validate(given)
        except ValidationError as error:
            faults = [
                _fault(prefix + "".join(map(str, fault["loc"][:1])), fault["msg"])
                for fault in error.errors()
            ]
            raise RequestValidationError(faults) from None


@dataclass(frozen=True)
class Search(Generic[ModelT]):
    """The filters in a page's address. A wrong one is shown at its field, and finds nothing."""

    typed: dict[str, str]
    wanted: ModelT | None
    faults: dict[str, str]

    @classmethod
    def read(cls, request: Request, model: type[ModelT]) -> "Search[ModelT]":
        given = {key: request.query_params.get(key, "").strip() for key in model.model_fields}
        typed = {key: text for key, text in given.items() if text}
        try:
            return cls(typed, model.model_validate(typed), {})
        except ValidationError as error:
            faults = faults_of({**each, "loc": ("query", *each["loc"])} for each in error.errors())
            return cls(typed, None, {fault.field: f"{fault.message}." for fault in faults})


def _fault(field: str, message: str) -> dict[str, object]:
    return {"type": "value_error", "loc": ("body", field), "msg": message.removesuffix(".")}


async def _form(request: Request) -> AsyncIterator[Form]:
    try:
        data = await request.form(max_files=1)
    except (ValueError, LookupError):
        raise InvalidInput("The form cannot be read. Reload the page and send it again.") from None
    try:
        yield Form(data, request.app.state.store.settings)
    finally:
        await data.close()


TheForm = Annotated[Form, Depends(_form)]
