"""What callers see of a turn: its text, reasoning, tool calls and usage."""

import json
from collections import deque
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages
from langgraph.types import Command

from .._run import Run
from .._step import CURRENT
from .._step_results import stored_copy
from .._tool import ToolCall, digest, tool_form
from .._values import to_json
from .._wire import Json

#: How the ids of the turn's input begin.
HISTORY = "paperclip-history-"


class Reply:
    def __init__(self, run: Run) -> None:
        self._run = run
        #: A digest of each whole text that has been shown, and of those that are not yet stored.
        self._said: set[str] = set()
        self._newly_said: list[str] = []
        #: The tool calls that a model has asked for and that have not been shown, by id.
        self._requested: dict[str, Json] = {}
        self._held: deque[tuple[str, Json]] = deque()

    # A replay skips finished nodes, so each event must belong to a step.

    def release(self) -> Json:
        """In a step: sends the events from outside any, and gives what `restore` takes."""
        while self._held:
            self._emit(*self._held.popleft())
        said, self._newly_said = self._newly_said, []
        return {"said": said, "requested": dict(self._requested)}

    def restore(self, stored: Json) -> None:
        self._said.update(stored["said"])
        self._requested = stored["requested"]

    def _emit(self, event: str, payload: Json) -> None:
        if self._run._attempt.durable and CURRENT.get() is None:
            self._held.append((event, payload))
        else:
            self._run._attempt.emit(event, payload, built_in=True)

    # Models

    def say(self, message: BaseMessage) -> bool:
        """Takes a message or a piece of one. Gives False if there was nothing to show."""
        blocks: list[Any] = message.content_blocks
        pieces = [
            (each["type"], each[each["type"]])
            for each in blocks
            if each["type"] in ("text", "reasoning") and each.get(each["type"])
        ]
        for channel, text in pieces:
            self._emit(
                "delta", {"text": text, **({} if channel == "text" else {"channel": channel})}
            )
        return bool(pieces)

    def count(self, message: BaseMessage, model: str | None) -> None:
        if usage := getattr(message, "usage_metadata", None):
            metadata = message.response_metadata
            model = metadata.get("model_name") or metadata.get("model") or model
            counts = {key: usage.get(key) or 0 for key in ("input_tokens", "output_tokens")}
            self._emit("paperclip_usage", {**counts, **({"model": model[:256]} if model else {})})

    def note(self, message: BaseMessage, shown: bool) -> None:
        """Takes a model's whole reply, in a replay too."""
        if shown:
            self._is_new(message)
        for call in getattr(message, "tool_calls", ()):
            self._requested[call["id"]] = {"name": call["name"], "input": shown_json(call["args"])}

    def _is_new(self, message: BaseMessage) -> bool:
        """Goes by the text, since a node may give a model's words in a message of its own."""
        if (mark := digest(message.text)) in self._said:
            return False
        self._said.add(mark)
        self._newly_said.append(mark)
        return True

    # Tools

    def tool(self, name: str, input: Any, id: str | None, step_name: str) -> ToolCall:
        """A node that calls a tool itself may pass no id, though a model asked for the call."""
        asked = [key for key, call in self._requested.copy().items() if call["name"] == name]
        id = id or next((key for key in asked if self._has_input(key, input)), None)
        id = id or next(iter(asked), f"call_{digest(self._run.id, step_name)}")
        self._requested.pop(id, None)
        return ToolCall(
            id, name, input, step_name, self._run.id, lambda it: self._emit("paperclip_tool", it)
        )

    def _has_input(self, id: str, input: Any) -> bool:
        return bool(self._requested.get(id, {}).get("input") == input)

    # Nodes

    def add(self, update: Any) -> None:
        """Shows those of a node's new messages that no model or tool has shown."""
        for message in _messages_in(update):
            if isinstance(message, ToolMessage):
                if asked := self._requested.get(message.tool_call_id):
                    call = self.tool(asked["name"], asked["input"], message.tool_call_id, "")
                    call.begin()
                    end_tool(call, message)
            elif isinstance(message, AIMessage) and not (message.id or "").startswith(HISTORY):
                if self._is_new(message):
                    self.say(message)


def end_tool(call: ToolCall, output: Any) -> None:
    """Shows what the model is given."""
    if isinstance(output, Command):
        update = output.update if isinstance(output.update, dict) else {}
        output = next(reversed(_messages_in(update.get("messages"))), None)
    if isinstance(output, BaseMessage):
        if getattr(output, "status", None) == "error":
            return call.fail(str(output.text))
        output = output.content
        if isinstance(output, str) and output.startswith(("{", "[")):
            with suppress(ValueError):
                output = json.loads(output)
    call.complete(shown_json(output))


def shown_json(value: Any) -> Any:
    """What JSON has no form for is shown as text, as LangChain gives it to a model."""

    def form(part: Any) -> Any:
        written = tool_form(part)
        return str(part) if written is part else written

    return stored_copy(to_json(value, form=form))


def _messages_in(update: Any) -> list[BaseMessage]:
    try:
        return convert_to_messages(update if isinstance(update, list) else [update])
    except (ValueError, NotImplementedError):
        # Something else that the state's reducer takes.
        return []
