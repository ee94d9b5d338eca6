"""Runs an action in the test's own process, with the checks of a real run and no gateway."""

import queue
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._agent import Agent
from ._connection import Connection, response_to
from ._errors import AgentError, ChildError
from ._values import to_json
from ._wire import Json, decode, new_id

__all__ = ["Outcome", "run_action"]


@dataclass(frozen=True)
class Outcome:
    #: Each has `event`, `payload` and `seq`.
    events: list[Json]
    #: The deltas of the channel `text`, joined.
    text: str
    #: Has `status`, `data` and `metadata`, which holds the failure if the status is `error`.
    response: Json


def run_action(
    function: Callable[..., Any],
    input: object = None,
    *,
    context: Json | None = None,
    attempt: int = 1,
    on_ask: Callable[[Json], object] | None = None,
    on_call: Callable[[Json], object] | None = None,
    cancel_when: Callable[[Json], bool] | None = None,
) -> Outcome:
    """Makes one attempt at a plain or async action, and waits for its end.

    `on_ask` gives the answer to each question, and `on_call` the `data` of each child run, or
    raises `AgentError` to fail it. The first event for which `cancel_when` is true cancels the run.
    """
    agent, gateway = Agent([function]), _Gateway(on_call)
    address = {"paperclip_id": new_id(), "attempt": attempt}

    def send(kind: str, **fields: object) -> None:
        message = {"version": "1.2", "type": kind, "payload": {**address, **fields}}
        agent._dispatcher.receive(message, gateway)

    [action] = agent.contract["actions"]
    send("request", action=action, input=to_json(input or {}), context=context or {})
    last, events = gateway.next(), []
    try:
        while "failure" not in last and last.get("event") not in ("completed", "failed"):
            last = gateway.next()
            events.append(last)
            if cancel_when and cancel_when(last):
                send("cancel")
            elif last["event"] == "input_required":
                question = last["payload"]
                if not on_ask:
                    raise AssertionError(f'The action asked "{question["question"]}". Pass on_ask.')
                send("answer", question_id=question["question_id"], value=to_json(on_ask(question)))
    finally:
        send("cancel")
    deltas = [each["payload"] for each in events if each["event"] == "delta"]
    text = "".join(delta["text"] for delta in deltas if delta.get("channel") != "reasoning")
    return Outcome(events, text, response_to(last))


class _Gateway(Connection):
    def __init__(self, on_call: Callable[[Json], object] | None) -> None:
        self.stand_in = self._call
        self._on_call = on_call
        self._inbox: queue.SimpleQueue[Json | Exception] = queue.SimpleQueue()

    def write(self, lines: bytes) -> None:
        for line in lines.splitlines():
            self._inbox.put(decode(line)["payload"])

    def next(self) -> Json:
        item = self._inbox.get()
        if isinstance(item, Exception):
            raise item
        return item

    def _call(self, request: Json) -> Json:
        callee = f"{request['agent_id']}/{request['action']}"
        try:
            if not self._on_call:
                raise AssertionError(f"The action called {callee}. Pass on_call.")
            return {"status": "success", "data": to_json(self._on_call(request)), "metadata": {}}
        except AgentError as error:
            raise ChildError(callee, error.failure) from None
        except Exception as error:
            # A fault of the test, which the action must not be able to hide.
            self._inbox.put(error)
            raise
