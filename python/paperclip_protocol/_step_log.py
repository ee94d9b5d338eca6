"""A durable run's log of step records: those that the gateway has, and those on their way to it."""

from collections import deque
from contextlib import suppress
from typing import NamedTuple

from ._errors import AgentError
from ._marks import Marks
from ._pending import Act
from ._stream import Stream
from ._wire import Json

_MAX_MARKS = 10_000
#: What a mark takes in a message, with room to spare for the rest of a checkpoint.
_MARK_BYTES = 32


class Stored(NamedTuple):
    """The last record of a step."""

    record: Json
    position: int
    #: Counts the records of steps that have ended, from 1. It is 0 for any other.
    rank: int


class StepLog:
    def __init__(self, stream: Stream, expected: int, max_message_bytes: int) -> None:
        self.marks = Marks(stream.send, self.checkpoint)
        self.last_rank = 0
        self._stream = stream
        self._expected, self._loaded = expected, 0
        self._stored: dict[tuple[object, object], Stored] = {}
        self._child_ids: dict[str, str] = {}
        self._max_marks = max(1, min(_MAX_MARKS, max_message_bytes // _MARK_BYTES))
        self._acks: deque[tuple[int, Act]] = deque()
        self._acked = 0

    @property
    def is_loaded(self) -> bool:
        return self._loaded >= self._expected

    @property
    def awaits_ack(self) -> bool:
        return bool(self._acks)

    def load(self, after: int, records: list[Json]) -> None:
        """Takes a page, which may have come before."""
        if after > self._loaded:
            message = f"This page follows {after} records, but only {self._loaded} have come."
            raise AgentError(f"{message} Send the pages in order.", code="invalid_request")
        for record in records[self._loaded - after :]:
            self._loaded += 1
            self.marks.load(self._loaded, record.pop("marks", None) or ())
            key, status = (record.get("kind"), record.get("name")), record.get("status")
            if status == "forgotten":
                self._stored.pop(key, None)
                if key[0] == "call":
                    self._child_ids.pop(record["name"], None)
            elif status == "started":
                self._stored[key] = Stored(record, self._loaded, 0)
                if "paperclip_id" in record:
                    self._child_ids[record["name"]] = record["paperclip_id"]
            elif status:
                if key[0] == "call" and status == "completed":
                    # A rerun inherits no `started` record.
                    child_id = record["result"].get("metadata", {}).get("paperclip_id")
                    self._child_ids.setdefault(record["name"], child_id)
                self.last_rank += 1
                self._stored[key] = Stored(record, self._loaded, self.last_rank)

    def take(self, kind: str, name: str) -> Stored | None:
        return self._stored.pop((kind, name), None)

    def has(self, kind: str, name: str) -> bool:
        """Whether it has completed in an earlier pass, and this one has yet to take it."""
        stored = self._stored.get((kind, name))
        return stored is not None and stored.record["status"] == "completed"

    def child_id(self, name: str) -> str | None:
        return self._child_ids.get(name)

    def write(self, record: Json, stored: Act | None = None) -> None:
        """Calls `stored` once it is, in the order of the log. Raises if it is past a limit."""
        self.marks.reach()
        self.checkpoint(keep=self._max_marks)
        if marks := self.marks.unrecorded:
            # A large result may fit a message only by itself.
            with suppress(AgentError):
                self._stream.send("paperclip_step", {**record, "marks": marks})
                self.marks.unrecorded = []
                return self._await_ack(record, stored)
            self.checkpoint()
        self._stream.send("paperclip_step", record)
        self._await_ack(record, stored)

    def checkpoint(self, keep: int = 0) -> None:
        """Sends the marks that no record has, until at most `keep` are left."""
        marks = self.marks.unrecorded
        while len(marks) > keep:
            record = {"kind": "checkpoint", "marks": marks[: self._max_marks]}
            self._stream.send("paperclip_step", record)
            del marks[: self._max_marks]

    def acknowledge(self, seq: int) -> None:
        self._acked = max(self._acked, seq)
        while self._acks and self._acks[0][0] <= self._acked:
            self._acks.popleft()[1]()

    def _await_ack(self, record: Json, stored: Act | None) -> None:
        if stored:
            # A sleep gets no ack, but must not overtake a step that is before it in the log.
            self._acks.append((0 if record["kind"] == "sleep" else self._stream.seq, stored))
            self.acknowledge(0)
