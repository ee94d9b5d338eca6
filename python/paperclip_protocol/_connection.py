"""What a transport gives the rest of the SDK."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING

from ._errors import AgentError
from ._wire import Json, decode, encode

if TYPE_CHECKING:
    from ._file_transfer import FileStore
    from ._parking import Parking

#: Takes a child's id and request, and gives its events.
StandIn = Callable[[str, Json], list[Json]]


class Connection(ABC):
    """A way back to the gateway. Any thread may write to it, in whole lines."""

    #: Many attempts use it at once.
    shared = False
    #: A gateway can replace it with another, so it may break without ending the attempt.
    replaceable = False
    #: An `answer` can follow a question that is sent on it.
    takes_answers = True
    #: Where async functions run. Without one, each gets a loop of its own.
    loop: asyncio.AbstractEventLoop | None = None
    #: Set by `run_action`, which makes child runs in the gateway's place.
    stand_in: StandIn | None = None
    #: Set by `run_action`, which keeps files in memory.
    files: "FileStore | None" = None
    #: Set by `run_action`, which skips a wait where a gateway would have the run park.
    on_idle: Callable[["Parking"], None] | None = None
    #: Called at each heartbeat, which follows some seconds with nothing to send.
    on_silence: Callable[[], None] | None = None

    def open(self, lines: bytes, sent: Callable[[], None]) -> None:
        """Writes the handshake, and calls `sent` once it has left the process."""
        self.write_then(lines, sent)

    @abstractmethod
    def write(self, lines: bytes) -> None: ...

    def write_then(self, lines: bytes, written: Callable[[], None]) -> None:
        """Writes without waiting, and calls `written` once the lines have left or are lost."""
        self.write(lines)
        written()

    def end(self, lines: bytes) -> None:
        """Writes the last of an attempt."""
        self.write(lines)

    def reply(self, line: bytes, code: str | None = None) -> None:
        """Answers with one envelope instead of a stream. `code` is that of its failure."""
        self.end(line)

    def on_break(self, listener: Callable[[], None]) -> None:  # noqa: B027
        """Calls `listener` if the other side leaves early."""


class OneReply(Connection):
    """Version 1.0 over another connection: of all that an attempt sends, only its outcome."""

    takes_answers = False

    def __init__(self, inner: Connection, agent_version: str) -> None:
        self.loop = inner.loop
        self._inner = inner
        self._agent_version = agent_version
        self._began = time.monotonic()

    def write(self, lines: bytes) -> None:
        pass

    def end(self, lines: bytes) -> None:
        if not lines:
            lost = AgentError("The agent stopped the run.", code="interrupted", retryable=True)
            payload = {"data": None, "status": "error", "metadata": lost.failure}
            return self._inner.reply(encode("response", payload, "1.0"), lost.code)
        response = response_to(decode(lines)["payload"])
        metadata = response["metadata"]
        metadata["agent_version"] = self._agent_version
        metadata["execution_time_ms"] = round((time.monotonic() - self._began) * 1000)
        code = metadata["code"] if response["status"] == "error" else None
        self._inner.reply(encode("response", response, "1.0"), code)

    def on_break(self, listener: Callable[[], None]) -> None:
        self._inner.on_break(listener)


def response_to(last: Json) -> Json:
    """The response payload for an attempt's last event, or its `rejected` handshake."""
    ending = last.get("failure") or last["payload"]
    if last.get("event") != "completed":
        ending = {"data": None, "status": "error", "metadata": ending}
    metadata = {**ending.get("metadata", {}), "paperclip_id": last["paperclip_id"]}
    return {"data": ending["data"], "status": ending.get("status", "success"), "metadata": metadata}
