"""A durable agent's messages, with the test in the gateway's place."""

import asyncio
import json
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from paperclip_protocol import Agent, AgentError, Run, _pass, paperclip_action
from paperclip_protocol._connection import Connection

DAY_MS = 24 * 60 * 60 * 1000


class Gateway(Connection):
    def __init__(self, body, records=(), durable=True, now=None, **options):
        async def awaiting(run: Run):
            return await body(run)

        def plain(run: Run):
            return body(run)

        act = awaiting if body.__name__ == "awaiting" else plain
        act = paperclip_action("act", durable=durable)(act)
        self.agent = Agent([act], **{"park_after_ms": 20, **options})
        self.inbox = queue.SimpleQueue()
        now = now or round(time.time() * 1000)
        self.durable = {"connection_id": "c", "records": len(records), "key_seed": "s", "now": now}
        self.records = records

    def send(self, kind, **fields):
        payload = {"paperclip_id": "pc-1", "connection_id": "c", **fields}
        message = json.dumps({"version": "1.2", "type": kind, "payload": payload})
        self.agent._dispatcher.receive(json.loads(message), self)

    def start(self):
        self.send("request", action="act", durable=self.durable)
        # With no records the action begins at once, and may end before a page could come.
        if self.records:
            self.send("steps", after=0, records=self.records)
        assert [self.next()["status"], self.next()["event"]] == ["accepted", "started"]
        return self

    def write(self, lines):
        for line in lines.splitlines():
            self.inbox.put(json.loads(line)["payload"])

    def end(self, lines):
        self.write(lines)
        self.inbox.put(None)

    def next(self):
        return self.inbox.get(timeout=30)

    def rest(self):
        """Acknowledges each event, to the attempt's end."""
        events = []
        for each in iter(self.next, None):
            events.append((each["event"], each["payload"]))
            self.send("stored", acks=[{"connection_id": "c", "seq": each["seq"]}])
        return events

    def reply(self, *_):
        pass


def stored(name, result=None, **more):
    return {"kind": "step", "name": name, "status": "completed", "result": result, **more}


def test_a_key_is_as_the_protocol_defines_it():
    events = Gateway(lambda run: run.step('é"', lambda step: step.key)).start().rest()
    assert events[-1][1]["data"] == "3bec48c8-904a-8754-a7a6-89615d528987"


@pytest.mark.parametrize("durable", [False, True])
def test_a_mismatch_is_rejected_and_not_remembered(durable):
    gateway = Gateway(lambda run: 1, durable=durable)
    right, wrong = ({"durable": gateway.durable}, {})[:: 1 if durable else -1]
    gateway.send("request", action="act", **wrong)
    failure = gateway.next()["failure"]
    assert (failure["code"], failure["retryable"]) == ("durable_mismatch", True)
    gateway.next()
    gateway.send("request", action="act", **right)
    assert gateway.next()["status"] == "accepted"


def test_pages_may_repeat_and_steps_may_move():
    def body(run):
        return [run.step(name, lambda: "new") for name in ("c", "added", "a")]

    records = [stored("a", 1), stored("dropped"), stored("c", 3)]
    gateway = Gateway(body, records)
    gateway.send("request", action="act", durable=gateway.durable)
    assert gateway.next()["process_id"]
    gateway.send("steps", after=0, records=records[:1])
    with pytest.raises(AgentError, match="in order"):
        gateway.send("steps", after=2, records=records[2:])
    gateway.send("steps", after=0, records=records[:2])
    assert gateway.inbox.empty()
    gateway.send("steps", after=2, records=records[2:])
    assert gateway.rest()[-1][1]["data"] == [3, "new", 1]


@pytest.mark.parametrize(
    ("kind", "fields"),
    [("stored", {"process_id": "p", "acks": []}), ("park", {}), ("steps", {"records": []})],
)
def test_a_message_for_another_process_is_refused(kind, fields):
    with pytest.raises(AgentError) as refusal:
        Gateway(lambda run: 1).send(kind, **fields)
    assert refusal.value.code == "unknown_run"


def test_a_result_waits_for_its_ack():
    gateway = Gateway(lambda run: run.step("a", lambda: 1)).start()
    seq = gateway.next()["seq"]
    gateway.send("stored", acks=[{"connection_id": "c", "seq": seq - 1}])
    with pytest.raises(queue.Empty):
        gateway.inbox.get(timeout=0.1)
    gateway.send("stored", acks=[{"connection_id": "c", "seq": seq}])
    assert gateway.next()["event"] == "completed"


def test_the_loser_of_a_stored_race_does_not_begin():
    begun = []

    async def awaiting(run):
        async def chain():
            return [await run.step(name, lambda: begun.append("chain")) for name in "ab"]

        racers = [run.step("slow", lambda: begun.append("slow")), run.step("late", int)]
        racers.append(asyncio.ensure_future(chain()))
        done, losers = await asyncio.wait(racers, return_when=asyncio.FIRST_COMPLETED)
        for loser in losers:
            loser.cancel()
        return [each.result() for each in done]

    events = Gateway(awaiting, [stored("a", 1), stored("b", 2), stored("late")]).start().rest()
    assert events == [("completed", {"data": [[1, 2]]})] and begun == []


def test_a_sleep_goes_by_the_clock_of_the_gateway():
    events = Gateway(lambda run: run.sleep("a", DAY_MS), now=1000).start().rest()
    assert events[-1][0] == "paperclip_park"
    assert 0 <= events[-1][1]["wake_at"] - DAY_MS - 1000 < 30_000


def test_an_answer_may_come_before_the_replay_asks():
    gate = threading.Event()

    def body(run):
        gate.wait(30)
        return run.ask("Well?")

    gate.set()
    question_id = Gateway(body).start().rest()[-1][1]["question_id"]
    gate.clear()
    gateway = Gateway(body).start()
    gateway.send("answer", question_id=question_id, value=7)
    gate.set()
    assert gateway.rest() == [("completed", {"data": 7})]


def test_an_answer_that_beats_a_withdrawal_counts():
    stop = threading.Event()
    gateway = Gateway(lambda run: run.ask("Well?", signal=stop), park_after_ms=DAY_MS).start()
    question_id = gateway.next()["payload"]["question_id"]
    stop.set()
    assert gateway.next()["event"] == "paperclip_question_closed"
    gateway.send("answer", question_id=question_id, value=7)
    assert gateway.next()["payload"]["data"] == 7


def test_an_answer_for_a_supervisor_needs_its_user():
    gateway = Gateway(lambda run: run.ask("Well?", scope="refunds"), durable=False)
    gateway.send("request", action="act")
    question = [gateway.next() for _ in range(3)][-1]["payload"]
    gateway.send("answer", question_id=question["question_id"], value=True)
    assert gateway.next()["payload"]["code"] == "forbidden"


def test_a_failure_names_its_step_unless_that_was_interrupted():
    def body(run):
        try:
            run.step("a", lambda: 1 / 0, once=True)
        except Exception as error:
            raise AgentError("No.") from error

    assert Gateway(body).start().rest()[-1][1]["step"] == {"kind": "step", "name": "a"}
    events = Gateway(body, [stored("a", status="started")]).start().rest()
    assert events[0][1]["error"]["code"] == "step_interrupted" and "step" not in events[1][1]
    assert "step" not in Gateway(body, [events[0][1]]).start().rest()[-1][1]


def test_marks_past_a_record_go_in_checkpoints():
    def body(run):
        for _ in range(10_005):
            run.delta(".")
        run.step("a", int)
        run.delta("!")
        run.sleep("b", DAY_MS)

    records = [payload for event, payload in Gateway(body).start().rest() if "kind" in payload]
    counts = [(each["kind"], len(each["marks"])) for each in records]
    assert counts == [("checkpoint", 10_000), ("step", 5), ("sleep", 1)]
    assert [event for event, _ in Gateway(body, records).start().rest()] == ["paperclip_park"]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_handler_that_catches_the_parking_can_do_nothing_more(is_async, caplog):
    seen, before = [], len(_pass._STRANDED)

    def plain(run):
        while True:
            try:
                run.step("undo", lambda: seen.append("ran")) if seen else run.ask("Well?")
            except BaseException:
                seen.append((run.parked, run.cancelled))
                run.delta("caught")

    async def awaiting(run):
        while True:
            try:
                await (run.step("undo", lambda: seen.append("ran")) if seen else run.ask("Well?"))
            except BaseException:
                seen.append((run.parked, run.cancelled))
                run.delta("caught")

    gateway = Gateway(awaiting if is_async else plain).start()
    assert [event for event, _ in gateway.rest()] == ["input_required", "paperclip_park"]
    deadline = time.monotonic() + 30
    while len(_pass._STRANDED) == before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert set(seen) == {(True, False)} and gateway.inbox.empty()
    assert "catches CancelledError in a loop" in caplog.text


def test_closing_forgets_a_once_step_that_has_not_begun():
    gateway = Gateway(lambda run: run.step("a", pytest.fail, once=True)).start()
    assert gateway.next()["payload"]["status"] == "started"
    gateway.send("park")
    forgotten = {"kind": "step", "name": "a", "status": "forgotten"}
    assert gateway.rest() == [("paperclip_step", forgotten), ("paperclip_park", {})]


def test_closing_keeps_a_wait():
    gateway = Gateway(lambda run: run.ask("Well?"), park_after_ms=DAY_MS).start()
    question_id = gateway.next()["payload"]["question_id"]
    asyncio.run(gateway.agent.close())
    assert gateway.rest() == [("paperclip_park", {"question_id": question_id})]


@pytest.mark.parametrize("in_step", [False, True])
def test_the_end_of_the_grace_parks_or_interrupts(in_step):
    over = threading.Event()

    def body(run):
        def work():
            run.progress(1)
            over.wait(30)

        run.step("a", work) if in_step else work()

    gateway = Gateway(body).start()
    gateway.next()
    asyncio.run(gateway.agent.close(grace_ms=10))
    over.set()
    assert gateway.rest()[-1:] == ([] if in_step else [("paperclip_park", {})])


@pytest.mark.parametrize("how", ["stdin", "SIGTERM"])
def test_a_stdio_agent_ends_its_step_and_parks_before_it_exits(tmp_path, how):
    (tmp_path / "tool.py").write_text(
        "import time, paperclip_protocol as p\n"
        "@p.paperclip_action('act', durable=True)\n"
        "def act(run: p.Run):\n"
        "    run.step('a', lambda: (run.delta('in'), time.sleep(0.8)))\n"
    )
    durable = {"connection_id": "c", "records": 0, "key_seed": "s", "now": 0}
    payload = {"action": "act", "durable": durable}
    command = [sys.executable, "-S", "-m", "paperclip_protocol", "serve", tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], text=True, **pipes) as child:
        message = {"version": "1.2", "type": "request", "payload": payload}
        print(json.dumps(message), file=child.stdin, flush=True)
        events = (json.loads(line)["payload"].get("event") for line in child.stdout if line.strip())
        assert "delta" in events
        child.stdin.close() if how == "stdin" else child.send_signal(signal.SIGTERM)
        assert list(events) == ["paperclip_step", "paperclip_park"]
        assert child.wait(30) == 0


def test_usage_outside_a_step_is_followed_at_once_by_a_checkpoint():
    def plain(run):
        run.usage(input_tokens=1, output_tokens=2)

    usage, (event, record), _ = Gateway(plain).start().rest()
    assert (usage[0], event, record["kind"]) == ("paperclip_usage", "paperclip_step", "checkpoint")
    assert [event for event, _ in Gateway(plain, [record]).start().rest()] == ["completed"]
