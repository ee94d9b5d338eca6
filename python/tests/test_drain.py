import asyncio
import json
import queue
import threading

import pytest

from paperclip_protocol import Agent, Run, paperclip_action
from paperclip_protocol._connection import Connection
from paperclip_protocol.testing import run_action

#: Three of these are more than `drain` lets a run hold.
PIECE = "x" * 100_000
MIB = 2**20


class SlowGateway(Connection):
    """Sees each event at once, but no event counts as sent until `catch_up`."""

    replaceable = True

    def __init__(self, agent, paperclip_id="pc-1", **fields):
        self._agent, self._id = agent, paperclip_id
        self._inbox, self._held = queue.SimpleQueue(), queue.SimpleQueue()
        self._reading = False
        self._lock = threading.RLock()
        self.send("request", action="act", **fields)

    def send(self, kind, **fields):
        message = {"version": "1.2", "type": kind, "payload": {"paperclip_id": self._id, **fields}}
        self._agent._dispatcher.receive(message, self)

    def open(self, lines, sent):
        self.write(lines)
        sent()

    def write(self, lines):
        for line in lines.splitlines():
            self._inbox.put(json.loads(line)["payload"])

    def write_then(self, lines, written):
        self.write(lines)
        with self._lock:
            self._held.put(written)
            if self._reading:
                self.catch_up()

    def on_break(self, listener):
        self.cut = listener

    def catch_up(self):
        with self._lock:
            self._reading = True
            while not self._held.empty():
                self._held.get()()

    def until(self, *events):
        while (message := self._inbox.get(timeout=30)).get("event") not in events:
            pass
        return message

    def ending(self):
        return self.until("completed", "failed")


def serving(function, **options):
    return Agent([paperclip_action("act")(function)], **options)


async def reckless(pieces: int, run: Run):
    for _ in range(pieces):
        run.delta(PIECE)


def careful(waits):
    """An action of 50 pieces, which reports each piece at which `drain` makes it wait."""

    async def act(run: Run):
        for number in range(1, 51):
            run.delta(PIECE)
            drained = asyncio.ensure_future(run.drain())
            # A drain that need not wait is over within a few turns of the loop.
            for _ in range(5):
                await asyncio.sleep(0)
            if not drained.done():
                waits.put(number)
            try:
                await drained
            except asyncio.CancelledError:
                waits.put("cancelled")
                raise

    return act


def test_drain_waits_past_256_kib_and_so_never_meets_the_bound():
    waits = queue.SimpleQueue()
    gateway = SlowGateway(serving(careful(waits), max_unsent_bytes=MIB))
    assert waits.get(timeout=30) == 3
    gateway.catch_up()
    ending = gateway.ending()
    assert (ending["event"], ending["seq"]) == ("completed", 52)


def test_a_cancel_ends_a_drain():
    waits = queue.SimpleQueue()
    gateway = SlowGateway(serving(careful(waits)))
    assert waits.get(timeout=30) == 3
    gateway.send("cancel")
    assert waits.get(timeout=30) == "cancelled"
    assert gateway.ending()["payload"]["code"] == "cancelled"


def test_drain_waits_for_a_gateway_that_is_away():
    waits = queue.SimpleQueue()
    agent = serving(careful(waits))
    first = SlowGateway(agent)
    assert waits.get(timeout=30) == 3
    first.cut()
    second = SlowGateway(agent, resume_after=1, epoch=1)
    second.catch_up()
    assert [second.until("delta")["seq"] for _ in range(50)] == list(range(2, 52))
    assert second.ending()["event"] == "completed"


def test_a_plain_function_waits_without_asking():
    def act(run: Run):
        for _ in range(50):
            run.delta(PIECE)
        return caught_up.is_set()

    caught_up = threading.Event()
    gateway = SlowGateway(serving(act, max_unsent_bytes=1))
    for _ in range(3):
        gateway.until("delta")
    caught_up.set()
    gateway.catch_up()
    assert gateway.ending()["payload"] == {"data": True}


def test_the_bound_fails_only_a_run_that_is_ahead_and_lifts_once_its_events_leave():
    agent = serving(reckless, max_unsent_bytes=MIB)
    first = SlowGateway(agent, input={"pieces": 50})
    failed = first.ending()
    # `started`, and the eleven pieces that pass 1 MiB.
    assert (failed["seq"], failed["payload"]["code"]) == (13, "invalid_execution_flow")
    assert "max_unsent_bytes (1048576)" in failed["payload"]["error"]
    assert SlowGateway(agent, "pc-2", input={"pieces": 2}).ending()["event"] == "completed"
    assert SlowGateway(agent, "pc-3", input={"pieces": 4}).ending()["event"] == "failed"
    first.catch_up()
    assert SlowGateway(agent, "pc-4", input={"pieces": 4}).ending()["event"] == "completed"


def test_drain_works_under_run_action():
    outcome = run_action(paperclip_action("act")(careful(queue.SimpleQueue())))
    assert outcome.text == PIECE * 50


def test_a_bound_of_nothing_is_refused():
    with pytest.raises(ValueError, match="max_unsent_bytes"):
        serving(reckless, max_unsent_bytes=0)
