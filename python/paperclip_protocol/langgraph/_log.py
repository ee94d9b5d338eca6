"""Keeps what the graph's checkpointer is given as a durable run's steps, for a replay to load."""

import asyncio
import base64
import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Send

from .._run import Run
from .._step import CURRENT
from .._waiting import running_loop
from .._wire import Json
from ._reply import Reply

_CHANGE = "__paperclip_messages__"
_COPIES: ContextVar[list[Any] | None] = ContextVar("paperclip_copies", default=None)


class Log:
    """In an action that is not durable it keeps nothing."""

    def __init__(
        self,
        run: Run,
        reply: Reply,
        history: list[BaseMessage],
        own: BaseCheckpointSaver[Any] | None,
    ) -> None:
        self.serde = own.serde if own else JsonPlusSerializer()
        self._run, self._reply, self._durable = run, reply, run._attempt.durable
        self._loop = asyncio.get_running_loop()
        #: How many rounds have ended, in this pass and in earlier ones.
        self.round = 0
        self._count = 0
        self._unstored: list[Any] = []
        self._at_round_end: list[Any] = []
        #: A list of messages that begins as this one does is stored as a change to it.
        self._messages = copy.deepcopy(history) if self._durable else []
        self._adding, self._storing = threading.Lock(), asyncio.Lock()

    @property
    def is_empty(self) -> bool:
        return not self._count

    def pack(self, value: Any) -> Any:
        kind, data = self.serde.dumps_typed(value)
        return [kind, base64.b64encode(data).decode()]

    def unpack(self, packed: Any) -> Any:
        return self.serde.loads_typed((packed[0], base64.b64decode(packed[1])))

    async def load(self, restore: Callable[[Any], None]) -> list[list[Json]]:
        """Gives the questions of each round that has ended in some."""
        rounds = []
        while self._durable and self._durable.log.has("step", name := f"graph {self._count}"):
            self._count += 1
            stored = await self._run.step(name, dict)
            self._reply.restore(stored["reply"])
            for entry in stored["entries"]:
                restore(_changed(self.unpack(entry), self._expand))
            if stored["questions"]:
                rounds.append(stored["questions"])
        self.round = len(rounds)
        return rounds

    @contextmanager
    def copying(self) -> Iterator[list[Any]]:
        """Gives the entries that the code inside adds, for its own step to hold."""
        copies: list[Any] = []
        token = _COPIES.set(copies)
        try:
            yield copies
        finally:
            _COPIES.reset(token)

    def _copy(self, entry: Any) -> None:
        if self._durable and (copies := _COPIES.get()) is not None:
            copies.append(self.serde.dumps_typed(entry))

    def add(self, entry: Any) -> None:
        self._copy(entry)
        if self._durable:
            with self._adding:
                self._unstored.append(self.pack(_changed(entry, self._shrink)))

    def add_at_round_end(self, entry: Any) -> None:
        """An interrupt is stored with its question, or a replay would give it an old answer."""
        self._copy(entry)
        self._at_round_end.append(entry)

    async def end_round(self, questions: list[Json]) -> None:
        async with self._storing:
            while self._at_round_end:
                self.add(self._at_round_end.pop(0))
            await self._store(questions)
        self.round += 1

    async def store(self) -> None:
        """What a graph inside a tool adds must wait, since a step cannot hold another."""
        if CURRENT.get() is None:
            async with self._storing:
                await self._store([])

    def store_from_thread(self) -> None:
        if self._durable and running_loop() is not self._loop:
            asyncio.run_coroutine_threadsafe(self.store(), self._loop).result()

    async def _store(self, questions: list[Json]) -> None:
        async def body() -> Json:
            with self._adding:
                entries, self._unstored = self._unstored, []
                return {"entries": entries, "reply": self._reply.release(), "questions": questions}

        if self._durable and (self._unstored or questions):
            self._count += 1
            # A step that LangGraph cancelled would leave a gap.
            await asyncio.shield(self._run.step(f"graph {self._count - 1}", body))

    def _shrink(self, value: Any) -> Any:
        if type(value) is not list:
            return value
        pairs = enumerate(zip(self._messages, value, strict=False))
        most = min(len(self._messages), len(value))
        kept = next((at for at, (old, new) in pairs if old != new), most)
        if not kept:
            return value
        # Counted from the end, since a replay's history lacks any turn that was deleted meanwhile.
        change = {_CHANGE: [len(self._messages) - kept, value[kept:]]}
        self._expand(change)
        return change

    def _expand(self, value: Any) -> Any:
        if type(value) is not dict or _CHANGE not in value:
            return value
        dropped, added = value[_CHANGE]
        self._messages = self._messages[: max(len(self._messages) - dropped, 0)]
        self._messages += copy.deepcopy(added)
        return list(self._messages)


def _changed(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which each part that `change` knows is replaced."""
    if (changed := change(value)) is not value:
        return changed
    if type(value) is dict:
        return {key: _changed(part, change) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_changed(part, change) for part in value)
    if isinstance(value, Send):
        value = copy.copy(value)
        value.arg = _changed(value.arg, change)
    return value
