"""The checkpointer that a graph has for one turn."""

import asyncio
from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
)
from langgraph.checkpoint.memory import InMemorySaver

from ._calls import INSIDE
from ._log import Log
from ._reply import Reply

Writes = Sequence[tuple[str, Any]]


class TurnSaver(InMemorySaver):
    """`own`, the graph's own checkpointer, only carries the state from one turn to the next."""

    def __init__(
        self, thread: str, log: Log, reply: Reply, own: BaseCheckpointSaver[Any] | None
    ) -> None:
        super().__init__(serde=log.serde)
        self._thread, self._log, self._reply, self._own = thread, log, reply, own

    async def take_state(self) -> None:
        """The messages are left out: the gateway's history has them, and those of stopped turns."""
        if self._own and (last := await self._ask_own("get_tuple", self._config())):
            checkpoint = last.checkpoint.copy()
            checkpoint["channel_values"] = dict(checkpoint["channel_values"])
            checkpoint["channel_values"].pop("messages", None)
            self._put(self._config(), checkpoint, last.metadata, checkpoint["channel_versions"])

    async def keep_state(self) -> None:
        if self._own and (last := self.get_tuple(self._config())):
            versions = last.checkpoint["channel_versions"]
            await self._ask_own("put", self._config(), last.checkpoint, last.metadata, versions)

    def restore(self, entry: Any) -> None:
        method, place, *arguments = entry
        getattr(super(), method)(self._config(*place), *arguments)

    def redo(self, copy: Any) -> None:
        """Takes one of `Log.copying`'s entries as if its graph had just given it."""
        method, place, *arguments = self.serde.loads_typed(tuple(copy))
        (self._put if method == "put" else self._put_writes)(self._config(*place), *arguments)

    # What LangGraph calls

    def get_next_version(self, current: Any, channel: None) -> Any:
        if self._own:
            return self._own.get_next_version(current, channel)
        return super().get_next_version(current, channel)

    def put(self, *arguments: Any, **named: Any) -> RunnableConfig:
        config = self._put(*arguments, **named)
        self._log.store_from_thread()
        return config

    async def aput(self, *arguments: Any, **named: Any) -> RunnableConfig:
        config = self._put(*arguments, **named)
        await self._log.store()
        return config

    def put_writes(
        self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str = ""
    ) -> None:
        if self._put_writes(config, writes, task_id, task_path):
            self._log.store_from_thread()

    async def aput_writes(
        self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str = ""
    ) -> None:
        if self._put_writes(config, writes, task_id, task_path):
            await self._log.store()

    def _put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        values = checkpoint["channel_values"]
        new = {**checkpoint, "channel_values": {k: values[k] for k in values if k in new_versions}}
        self._log.add(["put", _place(config), new, metadata, new_versions])
        return super().put(config, checkpoint, metadata, new_versions)

    def _put_writes(self, config: RunnableConfig, writes: Writes, *task: str) -> bool:
        """Gives True for the writes of a task that has finished."""
        super().put_writes(config, writes, *task)
        entry = ["put_writes", _place(config), list(writes), *task]
        channels = {channel for channel, _ in writes}
        if "__interrupt__" in channels:
            self._log.add_at_round_end(entry)
        if channels & {"__interrupt__", "__error__"}:
            return False
        for channel, value in writes:
            if channel == "messages" and not INSIDE.get():
                self._reply.add(value)
        self._log.add(entry)
        return True

    def _config(self, namespace: str = "", id: str | None = None) -> RunnableConfig:
        place = {"checkpoint_ns": namespace, **({"checkpoint_id": id} if id else {})}
        return {"configurable": {"thread_id": self._thread, **place}}

    async def _ask_own(self, method: str, *arguments: Any) -> Any:
        try:
            return await getattr(self._own, f"a{method}")(*arguments)
        except NotImplementedError:
            return await asyncio.to_thread(getattr(self._own, method), *arguments)


def _place(config: RunnableConfig) -> list[Any]:
    given = config["configurable"]
    return [given.get("checkpoint_ns", ""), given.get("checkpoint_id")]
