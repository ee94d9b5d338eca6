"""What FastAPI takes and gives, an action does. Real FastAPI is the judge of every case."""

import asyncio
import json
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from ipaddress import IPv4Address
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, Literal, Union
from uuid import UUID

import pytest
from fastapi import Body, FastAPI
from pydantic import (
    AliasChoices,
    AnyUrl,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    WrapValidator,
    field_serializer,
    field_validator,
    model_validator,
)
from typing_extensions import TypedDict

from paperclip_protocol import Agent, paperclip_action
from paperclip_protocol.testing import run_action


class Person(BaseModel):
    name: str


class Employee(Person):
    salary: int = 0


@dataclass
class Pet:
    name: str


@dataclass
class Dog(Pet):
    breed: str = "mixed"
    tricks: list[str] = field(default_factory=list)


class Titled(TypedDict):
    title: str


class Book(TypedDict):
    title: str
    pages: int


class ModelBefore(BaseModel):
    day: date
    pair: tuple[int, int] = (0, 0)

    @model_validator(mode="before")
    @classmethod
    def keep(cls, value):
        return value


class ModelWrap(BaseModel):
    day: date

    @model_validator(mode="wrap")
    @classmethod
    def keep(cls, value, handler):
        return handler(value)


class FieldBefore(BaseModel):
    days: list[date]

    @field_validator("days", mode="before")
    @classmethod
    def split(cls, value):
        return value.split(",") if isinstance(value, str) else value


def or_none(value, handler):
    try:
        return handler(value)
    except ValueError:
        return None


class Renamed(BaseModel):
    model_config = ConfigDict(populate_by_name=True, extra="forbid", str_strip_whitespace=True)
    first_name: str = Field(alias="firstName", max_length=3)


class Chosen(BaseModel):
    size: int = Field(validation_alias=AliasChoices("size", "n"))


class Stamped(BaseModel):
    at: datetime

    @field_serializer("at")
    def as_number(self, at):
        return at.timestamp()


class Linked(BaseModel):
    url: AnyUrl
    at: datetime


NAIVE, UTC = datetime(2026, 3, 4, 5, 6, 7), datetime(2026, 3, 4, 5, 6, 7, 80, timezone.utc)
NO_HINT = object()
VALUES = [
    *(NAIVE, UTC, date(2026, 3, 4), time(9, 30), time(9, 30, tzinfo=timezone.utc)),
    *(timedelta(seconds=1.5), timedelta(), timedelta(days=400, hours=1), timedelta(seconds=-90)),
    *(timedelta(seconds=10), timedelta(days=2), Decimal("1.10"), Decimal("1E+3"), UUID(int=7)),
    *(Path("a/b"), IPv4Address("10.0.0.7"), b"text", {3}, AnyUrl("https://example.com/a b")),
]
RESULTS = [
    *((type(value), value) for value in VALUES),
    *((hint, {"all": VALUES}) for hint in (NO_HINT, Any, dict, dict[str, list[Any]])),
    *((hint, {1: "a", date(2026, 3, 4): "b"}) for hint in (NO_HINT, dict[Any, str], Any)),
    (Union[Person, Employee], Employee(name="Ada", salary=1)),  # noqa: UP007
    (Person | Employee | None, {"name": "Ada", "salary": 1}),
    (Employee | Person, Person(name="Ada")),
    (list[Person] | list[Employee], [Employee(name="Ada", salary=1)]),
    (list[Person | Employee], [Person(name="Bo"), Employee(name="Ada")]),
    (Pet | Dog, Dog("Rex", "pug")),
    (Dog | Pet, Pet("Rex")),
    (Pet | Dog, {"name": "Rex", "breed": "pug"}),
    (Pet | Employee, {"name": "Ada", "salary": 1}),
    (Titled | Book, {"title": "Emma", "pages": 1}),
    (list[Titled] | list[Book], [{"title": "Emma", "pages": 1}]),
    (date | datetime, NAIVE),
    (date | datetime, datetime(2026, 3, 4)),
    (Person, Employee(name="Ada")),
    (Employee, SimpleNamespace(name="Ada", salary=1, password="x")),
    (Dog, {"name": "Rex"}),
    (list[int], {3}),
    (float, Decimal("1.5")),
    (Stamped, Stamped(at=UTC)),
    (Linked, {"url": "https://example.com", "at": NAIVE}),
]
INPUTS = [
    (ModelBefore, {"day": "2026-03-04", "pair": [1, 2]}),
    (ModelWrap, {"day": "2026-03-04"}),
    (FieldBefore, {"days": ["2026-03-04"]}),
    (FieldBefore, {"days": "2026-03-04,2026-03-05"}),
    (Annotated[date | None, WrapValidator(or_none)], "2026-03-04"),
    (Annotated[Literal["red"], BeforeValidator(str.lower)], "RED"),
    (Annotated[str, StringConstraints(strip_whitespace=True, pattern="^a$")], " a "),
    *((datetime, text) for text in ("2026-03-04T05:06:07", "2026-03-04T05:06", "2026-03-04")),
    (date, "2026-03-04T00:00:00.000Z"),
    (time, "09:30"),
    (timedelta, "PT1.5S"),
    (timedelta, "01:30:00"),
    (UUID, "0" * 32),
    (Decimal, "1e3"),
    (set[int], [1, 1]),
    (Renamed, {"first_name": " Ada "}),
    (Chosen, {"n": 1}),
    (Linked, {"url": "https://example.com/é", "at": "2026-03-04 05:06:07"}),
    (Person | Employee, {"name": "Ada", "salary": 1}),
    (list[Person] | list[Employee], [{"name": "Ada", "salary": 1}]),
    (Pet | Dog, {"name": "Rex", "breed": "pug"}),
]


def giving(hint, value):
    def function():
        return value

    function.__annotations__ = {} if hint is NO_HINT else {"return": hint}
    return function


def taking(hint):
    def function(value, other=None):
        return repr(value)

    function.__annotations__ = {"value": hint}
    return function


def from_fastapi(function, body):
    app, sent = FastAPI(), []
    app.post("/")(function)
    headers = [(b"content-type", b"application/json")]
    scope = {"type": "http", "method": "POST", "path": "/", "query_string": b"", "headers": headers}

    async def receive():
        return {"type": "http.request", "body": json.dumps(body).encode()}

    async def send(message):
        sent.append(message)

    asyncio.run(app(scope, receive, send))
    assert sent[0]["status"] == 200, sent
    return json.loads(sent[1]["body"])


def cases():
    """Each action, its input, and the result that FastAPI gives."""
    for number, (hint, value) in enumerate(RESULTS):
        expected = from_fastapi(giving(hint, value), {})
        yield paperclip_action(f"give_{number}")(giving(hint, value)), {}, expected
    for number, (hint, value) in enumerate(INPUTS):
        given = {"value": value}
        expected = from_fastapi(taking(Annotated[hint, Body(embed=True)]), given)
        yield paperclip_action(f"take_{number}")(taking(hint)), given, expected


CASES = list(cases())


@pytest.mark.parametrize(("action", "given", "expected"), CASES)
def test_an_action_agrees_with_fastapi(action, given, expected):
    response = run_action(action, given).response
    assert (response["status"], response["data"]) == ("success", expected), response


class StrictDay(BaseModel):
    model_config = ConfigDict(strict=True)
    day: date


def test_a_strict_model_takes_a_date_as_text():
    outcome = run_action(paperclip_action("a")(taking(StrictDay)), {"value": {"day": "2026-03-04"}})
    assert outcome.response["data"] == repr(StrictDay(day=date(2026, 3, 4)))


@pytest.mark.parametrize(
    ("hint", "value", "path"),
    [
        (ModelBefore, {"day": "2026-02-30"}, "/day"),
        (ModelBefore, {"day": "2026-03-04", "pair": [1, "2"]}, "/pair/1"),
        (ModelWrap, {}, "/day"),
        (FieldBefore, {"days": [[]]}, "/days/0"),
        (Person | Employee, {}, "/name"),
        (datetime, "soon", ""),
        (Renamed, {"firstName": "Ada", "nope": 1}, "/nope"),
    ],
)
def test_what_the_schema_lets_through_is_still_checked(hint, value, path):
    outcome = run_action(paperclip_action("a")(taking(hint)), {"value": value})
    failure = outcome.response["metadata"]
    assert failure["code"] == "invalid_payload"
    assert {detail["path"] for detail in failure["details"]} == {f"/value{path}"}


@pytest.mark.parametrize("hint", [ModelBefore, ModelWrap, Linked])
def test_a_model_keeps_its_fields_in_the_contract(hint):
    contract = Agent([paperclip_action("a")(taking(hint))]).contract
    fields = contract["actions"]["a"]["input"]["properties"]["value"]["properties"]
    assert fields.keys() == hint.model_fields.keys()
    assert all("type" in each for each in fields.values())


@dataclass
class Sum:
    kind: Literal["sum"]
    of: "Sum | Product | int"


@dataclass
class Product:
    kind: Literal["product"]
    of: "Sum | Product | int"


@pytest.mark.parametrize(("leaf", "status"), [(1, "success"), ("1", "error")])
def test_a_recursive_union_does_not_double_its_work_at_each_level(leaf, status):
    value = leaf
    for _ in range(100):
        value = {"kind": "product", "of": value}
    outcome = run_action(paperclip_action("a")(taking(Sum | Product)), {"value": value})
    assert outcome.response["status"] == status


if __name__ == "__main__":
    # test/python/fastapi.test.ts sends the same cases through a gateway.
    actions = [action for action, _, _ in CASES]
    listed = [[each._paperclip.name, given, expected] for each, given, expected in CASES]
    Agent([*actions, paperclip_action("cases")(lambda: listed)]).serve_stdio()
