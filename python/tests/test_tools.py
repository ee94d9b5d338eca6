import asyncio
import math
import uuid
from dataclasses import dataclass
from datetime import datetime, timezone
from decimal import Decimal

import pytest
from pydantic import BaseModel
from test_durable import data, durably, raising

from paperclip_protocol import AgentError, ChatMessage, ChatReply, paperclip_action
from paperclip_protocol.testing import run_action

every_way = pytest.mark.parametrize(
    "way", [{"durable": False}, {}, {"replay": True}], ids=["plain", "durable", "replayed"]
)


def payloads(outcome, event):
    return [each["payload"] for each in outcome.events if each["event"] == event]


@dataclass
class Line:
    price: Decimal


class Order(BaseModel):
    id: uuid.UUID


@every_way
def test_a_tool_takes_and_gives_what_json_has_no_type_for(way):
    at, calls = datetime(2030, 1, 2, tzinfo=timezone.utc), []
    value = [at, Line(Decimal("1.50")), Order(id=uuid.UUID(int=1)), {1}, float("nan"), 2**70]
    written = [
        "2030-01-02T00:00:00Z",
        {"price": "1.50"},
        {"id": str(uuid.UUID(int=1))},
        [1],
        None,
        str(2**70),
    ]

    def act(run):
        run.delta("Checking.")
        output = run.tool("find", value, lambda: calls.append(1) or value, id="t1")
        run.delta("Found.")
        return output

    outcome = durably(act, **way)
    assert (data(outcome), calls) == (written, [1])
    call = {"id": "t1", "name": "find", "status": "completed", "input": written, "output": written}
    assert outcome.parts == [
        {"type": "text", "text": "Checking."},
        {"type": "tool", **call},
        {"type": "text", "text": "Found."},
    ]


@every_way
def test_like_calls_each_run_once_with_an_id_and_a_key_of_their_own(way):
    keys = []

    async def slow(step):
        keys.append(step.key)

    async def act(run):
        bodies = (slow, lambda step: keys.append(step.key), lambda step: slow(step))
        await asyncio.gather(*(run.tool("ping", {}, body) for body in bodies))

    outcome = durably(act, **way)
    assert len(keys) == len(set(keys)) == len({part["id"] for part in outcome.parts}) == 3
    assert [part["status"] for part in outcome.parts] == ["completed"] * 3


@every_way
def test_a_failed_tool_raises_and_shows_only_a_message_that_is_meant_for_callers(way):
    def act(run):
        with pytest.raises(AgentError, match="No such order."):
            run.tool("find", {}, raising(AgentError("No such order.")))
        with pytest.raises(KeyError, match="password"):
            run.tool("find", {}, raising(KeyError("password")))
        run.tool("find", {}, lambda: {"file": object()})

    outcome = durably(act, **way)
    assert outcome.response["metadata"]["code"] == "invalid_output"
    meant, hidden, unwritten = (part["error"] for part in outcome.parts)
    assert meant == "No such order."
    assert hidden.startswith("The tool failed. The agent's log has the cause")
    assert "output/file is of type object" in unwritten


@pytest.mark.parametrize("durable", [False, True])
def test_a_cancel_stops_a_tool(durable):
    async def act(run):
        await run.tool("wait", None, asyncio.Event().wait)

    outcome = durably(act, durable, cancel_when=lambda event: event["event"] == "paperclip_tool")
    assert [part["status"] for part in outcome.parts] == ["failed"]


@every_way
def test_usage_and_drafts_are_sent_once(way):
    def act(run):
        run.usage(input_tokens=3, output_tokens=4, model="small")
        run.draft('{"a":')
        run.tool("think", None, lambda: run.usage(input_tokens=10, output_tokens=None))
        run.draft("1}")

    outcome = durably(act, **way)
    assert payloads(outcome, "paperclip_usage")[0]["model"] == "small"
    assert outcome.usage == {"input_tokens": 13, "output_tokens": 4}
    assert outcome.draft_text == '{"a":1}'


@pytest.mark.parametrize("unknown", [None, math.nan])
def test_a_count_that_is_not_known_is_0(unknown):
    def act(run):
        run.usage(input_tokens=unknown, output_tokens=4)
        run.usage(input_tokens=3, output_tokens=unknown)
        run.usage()

    assert payloads(durably(act), "paperclip_usage") == [
        {"input_tokens": 0, "output_tokens": 4},
        {"input_tokens": 3, "output_tokens": 0},
        {"input_tokens": 0, "output_tokens": 0},
    ]


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda run: run.usage(input_tokens=-1), "input_tokens must be a whole number"),
        (lambda run: run.usage(output_tokens=1.5), "output_tokens must be a whole number"),
        (lambda run: run.usage(output_tokens=math.inf), "output_tokens must be a whole number"),
        (lambda run: run.draft({"a": 1}), "text must be a string"),
        (lambda run: run.tool("", {}, dict), "name of a tool is empty"),
        (lambda run: run.tool("find", {}, {}), "Pass a function"),
        (lambda run: run.tool("find", [object()], dict), "input/0 is of type object"),
    ],
)
def test_misuse_is_named(act, message):
    failure = durably(act, durable=False).response["metadata"]
    assert failure["code"] == "invalid_execution_flow"
    assert message in failure["error"]


def test_a_chat_message_holds_an_image_but_not_its_address():
    @paperclip_action("chat")
    def chat(messages: list[ChatMessage]) -> ChatReply:
        return {"text": "Seen."}

    def status(url):
        content = [{"type": "image_url", "image_url": {"url": url}}]
        outcome = run_action(chat, {"messages": [{"role": "user", "content": content}]})
        return outcome.response["status"]

    assert [status("data:image/png;base64,AA"), status("/cat.png")] == ["success", "error"]
