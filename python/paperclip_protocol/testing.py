"""Runs an action in the test's own process, with the checks of a real run and no gateway."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ._agent import Agent
from ._connection import response_to
from ._memory_files import Upload
from ._scripted_gateway import NO_ANSWER, Answer, Script, ScriptedGateway
from ._tool import STOPPED
from ._wire import Json

__all__ = ["NO_ANSWER", "Answer", "Outcome", "Upload", "run_action"]

#: How long a durable action only waits before the time is skipped.
_IDLE_MS = 2


@dataclass(frozen=True)
class Outcome:
    #: Each has `event`, `payload` and `seq`.
    events: list[Json]
    #: The deltas of the channel `text`, joined.
    text: str
    #: Has `status`, `data` and `metadata`, which holds the failure if the status is `error`.
    response: Json
    #: A durable action's steps, as they ended. Each has `name`, `kind`, `status`, and any `result`
    #: or `error`.
    steps: list[Json] = field(default_factory=list)
    #: The text, reasoning and tool calls, in order.
    parts: list[Json] = field(default_factory=list)
    #: The sums of `input_tokens` and `output_tokens`, if the action reported any.
    usage: Json | None = None
    #: What the action gave to `run.draft`, joined.
    draft_text: str = ""
    #: The content of each file, by its `file_id`.
    files: dict[str, bytes] = field(default_factory=dict)


def run_action(
    function: Callable[..., Any],
    input: object = None,
    *,
    context: Json | None = None,
    attempt: int = 1,
    on_ask: Callable[[Json], object] | None = None,
    on_call: Callable[[Json], object] | None = None,
    cancel_when: Callable[[Json], bool] | None = None,
    replay: bool = False,
) -> Outcome:
    """Runs a plain or async action, with no retry, and waits for its end. Sleeps take no time.

    `on_ask` gives the answer to each question, and `on_call` the `data` of each child run, or
    raises `AgentError` to fail it. The first event for which `cancel_when` is true cancels the run.
    With `replay`, a durable action is run again from the top after each step, so that a side effect
    outside a step happens many times.
    """
    agent = Agent([function], park_after_ms=_IDLE_MS)
    gateway = ScriptedGateway(
        agent._dispatcher, Script(on_ask, on_call, cancel_when, replay), attempt
    )
    [(action, contract)] = agent.contract["actions"].items()
    given = gateway.memory.attach(input or {})
    last = gateway.run({"action": action, "input": given, "context": context or {}})
    last.get("payload", {}).pop("step", None)
    parts = _parts(gateway.events)
    text = "".join(part["text"] for part in parts if part["type"] == "text")
    counts, drafts = (
        [each["payload"] for each in gateway.events if each["event"] == name]
        for name in ("paperclip_usage", "paperclip_draft")
    )
    usage = {key: sum(each[key] for each in counts) for key in ("input_tokens", "output_tokens")}
    draft_text = "".join(each["text"] for each in drafts)
    steps = [
        {key: value for key, value in record.items() if key != "marks"}
        for record in gateway.records
        if contract.get("durable") and record.get("status") in ("completed", "failed")
    ]
    response = response_to(last)
    return Outcome(
        gateway.events,
        text,
        response,
        steps,
        parts,
        usage if counts else None,
        draft_text,
        gateway.memory.contents,
    )


def _parts(events: list[Json]) -> list[Json]:
    parts: list[Json] = []
    for each in events:
        payload = each["payload"]
        if each["event"] == "paperclip_tool":
            running = (part for part in reversed(parts) if part.get("status") == "running")
            if call := next((part for part in running if part["id"] == payload["id"]), None):
                call.update(payload)
            else:
                parts.append({"type": "tool", **payload})
        elif each["event"] == "delta" and payload["text"]:
            channel = payload.get("channel", "text")
            if not parts or parts[-1]["type"] != channel:
                parts.append({"type": channel, "text": ""})
            parts[-1]["text"] += payload["text"]
    stopped = {"status": "failed", "error": STOPPED}
    return [{**part, **stopped} if part.get("status") == "running" else part for part in parts]
