"""Runs an action in the test's own process, with the checks of a real run and no gateway."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ._agent import Agent
from ._connection import response_to
from ._scripted_gateway import NO_ANSWER, Answer, Script, ScriptedGateway
from ._values import to_json
from ._wire import Json

__all__ = ["NO_ANSWER", "Answer", "Outcome", "run_action"]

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
    last = gateway.run({"action": action, "input": to_json(input or {}), "context": context or {}})
    last.get("payload", {}).pop("step", None)
    deltas = [each["payload"] for each in gateway.events if each["event"] == "delta"]
    text = "".join(delta["text"] for delta in deltas if delta.get("channel") != "reasoning")
    steps = [
        {key: value for key, value in record.items() if key != "marks"}
        for record in gateway.records
        if contract.get("durable") and record.get("status") in ("completed", "failed")
    ]
    return Outcome(gateway.events, text, response_to(last), steps)
