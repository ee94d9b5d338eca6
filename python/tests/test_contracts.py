from __future__ import annotations

import enum
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Literal, TypedDict

import pytest
from pydantic import BaseModel, Field
from typing_extensions import NotRequired

from paperclip_protocol import Agent, Run, paperclip_action
from paperclip_protocol.testing import run_action


class Colour(enum.Enum):
    RED = "red"


class Page(TypedDict):
    number: int
    note: NotRequired[str]


@dataclass
class Tree:
    name: str
    children: list[Tree] = field(default_factory=list)


class Line(BaseModel):
    day: date
    count: int = Field(ge=1)


class Order(BaseModel):
    lines: list[Line]


def echo(hint, seen):
    def function(value, other=None):
        seen.append(value)
        return value

    function.__annotations__ = {"value": hint, "return": hint}
    return paperclip_action("echo")(function)


LINE = {"day": "2024-02-29", "count": 1}


@pytest.mark.parametrize(
    ("hint", "sent", "received"),
    [
        (int, 2.0, 2),
        (int | None, None, None),
        (str, "雪\u2028\ud800", "雪\u2028\ud800"),
        (Colour, "red", Colour.RED),
        (tuple[int, str], [1, "a"], (1, "a")),
        (dict[str, list[Page]], {"a": [{"number": 1}]}, {"a": [{"number": 1}]}),
        (Tree, {"name": "a", "children": [{"name": "b", "children": []}]}, Tree("a", [Tree("b")])),
        (list[Order], [{"lines": [LINE]}], [Order(lines=[LINE])]),
        (date, "2024-02-29", date(2024, 2, 29)),
    ],
)
def test_a_value_arrives_as_its_hint_and_leaves_as_json(hint, sent, received):
    seen = []
    assert run_action(echo(hint, seen), {"value": sent}).response["data"] == sent
    assert seen == [received] and type(seen[0]) is type(received)


@pytest.mark.parametrize(
    ("hint", "sent", "path"),
    [
        (int, "1", ""),
        (int, True, ""),
        (int, 1.5, ""),
        (Literal[1], True, ""),
        (Colour, "RED", ""),
        (Page | None, {}, "/number"),
        (Page, {"number": 1, "nope": 1}, "/nope"),
        (Tree, {"name": "a", "children": [{"name": "b", "nope": 1}]}, "/children/0/nope"),
        (dict[str, int], {"a/b": None}, "/a~1b"),
        (Tree, {"name": "a", "children": [{"name": 1}]}, "/children/0/name"),
        (Order, {"lines": [{**LINE, "count": "1"}]}, "/lines/0/count"),
        (Annotated[int, Field(ge=1)], 0, ""),
    ],
)
def test_bad_input_is_refused_with_its_path(hint, sent, path):
    seen = []
    failure = run_action(echo(hint, seen), {"value": sent}).response["metadata"]
    assert failure["code"] == "invalid_payload" and not seen
    assert [detail["path"] for detail in failure["details"]] == [f"/value{path}"]


def test_a_misspelt_field_is_refused_by_name():
    failure = run_action(echo(int, []), {"value": 1, "othre": 2}).response["metadata"]
    assert failure["code"] == "invalid_payload"
    assert 'input/othre is not a known field (did you mean "other"?)' in failure["error"]


def test_the_contract_comes_from_the_hints():
    @paperclip_action("read", idempotent=True, timeout_ms=5, events={"page": Page})
    def read(text: Annotated[str, "The text"], run: Run, top: int = 3) -> bool:
        """Reads."""

    assert Agent([read]).contract["actions"]["read"] == {
        "description": "Reads.",
        "idempotent": True,
        "timeout_ms": 5,
        "input": {
            "type": "object",
            "properties": {
                "text": {"type": "string", "description": "The text"},
                "top": {"type": "integer", "default": 3},
            },
            "required": ["text"],
            "additionalProperties": False,
        },
        "output": {"type": "boolean"},
        "events": {
            "page": {
                "type": "object",
                "properties": {"number": {"type": "integer"}, "note": {"type": "string"}},
                "required": ["number"],
            }
        },
    }


def test_a_lone_record_is_the_whole_input():
    @paperclip_action("count")
    def count(order: Order, run: Run) -> int:
        return len(order.lines)

    assert run_action(count, {"lines": [LINE]}).response["data"] == 1


def test_every_reference_resolves_from_the_root():
    @paperclip_action("both")
    def both(order: Order, again: Order, tree: Tree): ...

    def references(node):
        if isinstance(node, dict) and "$ref" in node:
            yield node["$ref"].removeprefix("#/$defs/")
        if isinstance(node, dict):
            for child in node.values():
                yield from references(child)

    schema = Agent([both]).contract["actions"]["both"]["input"]
    assert set(references(schema)) == set(schema["$defs"]) != set()


def test_the_version_follows_the_contract():
    versions = [Agent([echo(hint, [])]).contract["version"] for hint in (int, int, str)]
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: paperclip_action(len), "Give the action a name"),
        (lambda: paperclip_action("Read"), "must be a-z"),
        (lambda: paperclip_action("a", events={"started": dict}), "reserves"),
        (lambda: Agent([len]), "is not an action"),
        (lambda: Agent([echo({"page": int}, [])]), "is not a type hint"),
        (lambda: Agent([paperclip_action("a")(lambda *args: 0)]), "passed by name"),
        (lambda: Agent([echo(int, []), echo(int, [])]), 'are both "echo"'),
        (lambda: Agent([], scope_secret=None), "scope_secret is empty"),
    ],
)
def test_a_bad_declaration_is_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
