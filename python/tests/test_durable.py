import asyncio
import inspect
import json
import sqlite3
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from urllib.error import HTTPError

import pytest

from paperclip_protocol import AgentError, ChildError, Run, paperclip_action
from paperclip_protocol.testing import NO_ANSWER, Answer, run_action

DAY_MS = 24 * 60 * 60 * 1000
both_passes = pytest.mark.parametrize("replay", [False, True])


def durably(body, durable=True, **options):
    async def awaiting(run: Run):
        return await body(run)

    def plain(run: Run):
        return body(run)

    act = awaiting if inspect.iscoroutinefunction(body) else plain
    return run_action(paperclip_action("act", durable=durable)(act), **options)


def data(outcome):
    assert outcome.response["status"] == "success", outcome.response
    return outcome.response["data"]


def raising(error):
    def body():
        raise error

    return body


def refund(run, done):
    run.delta("Looking. ")
    total = run.step("load", lambda: done.append("load") or 42)
    approval = run.ask(f"Refund {total}?", bool, scope="refunds", with_user=True)
    run.sleep("cooling-off", timedelta(days=3))
    run.step("pay", lambda step: (run.delta("Paying. "), done.append(step.key)), once=True)
    run.delta("Done.")
    return [approval, run.call("mailer", "send")["data"]]


async def refund_async(run, done):
    async def pay(step):
        run.delta("Paying. ")
        done.append(step.key)

    run.delta("Looking. ")
    total = await run.step("load", lambda: done.append("load") or 42)
    approval = await run.ask(f"Refund {total}?", bool, scope="refunds", with_user=True)
    await run.sleep("cooling-off", datetime.now(timezone.utc) + timedelta(days=3))
    await run.step("pay", pay, once=True)
    run.delta("Done.")
    return [approval, (await run.call("mailer", "send"))["data"]]


@both_passes
@pytest.mark.parametrize("is_async", [False, True])
def test_each_step_runs_once_and_each_word_is_sent_once(is_async, replay):
    done, passes = [], []

    def plain(run):
        passes.append(run.attempt)
        return refund(run, done)

    async def awaiting(run):
        passes.append(run.attempt)
        return await refund_async(run, done)

    outcome = durably(
        awaiting if is_async else plain,
        on_ask=lambda _: done.append("ask") or Answer(True, "sue"),
        on_call=lambda _: done.append("call") or "sent",
        replay=replay,
    )
    assert data(outcome) == [{"value": True, "user_id": "sue"}, "sent"]
    assert outcome.text == "Looking. Paying. Done."
    assert done == ["load", "ask", str(uuid.UUID(done[2])), "call"]
    assert [each["kind"] for each in outcome.steps] == ["step", "ask", "sleep", "step", "call"]
    assert passes == ([1, 2, 3, 4, 5, 6] if replay else [1])


@both_passes
def test_parallel_steps_stream(replay):
    barrier = threading.Barrier(3)

    def write(run, word):
        barrier.wait(30)
        run.delta(word)
        return word

    async def awaiting(run):
        return await asyncio.gather(*(run.step(w, lambda w=w: write(run, w)) for w in "abc"))

    def threads(run):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda w: run.step(w, lambda: write(run, w)), "abc"))

    for body in (awaiting, threads):
        outcome = durably(body, replay=replay)
        assert data(outcome) == ["a", "b", "c"]
        deltas = [each for each in outcome.events if each["event"] == "delta"]
        assert sorted((e["step"], e["payload"]["text"]) for e in deltas) == [(w, w) for w in "abc"]


def test_a_plain_function_may_have_an_async_body():
    assert data(durably(lambda run: run.step("a", lambda: asyncio.sleep(0, 7)))) == 7


@both_passes
def test_a_race_has_the_same_winner_in_each_pass(replay):
    winners = []

    async def body(run):
        racers = {run.sleep("long", 9 * DAY_MS): "long", run.sleep("short", DAY_MS): "short"}
        racers[run.ask("Well?")] = "ask"
        done, rest = await asyncio.wait(racers, return_when=asyncio.FIRST_COMPLETED)
        winners.append([racers[each] for each in done])
        await next(iter(racers))
        await run.step("after", lambda: None)

    data(durably(body, on_ask=lambda _: NO_ANSWER, replay=replay))
    assert winners == [["short"]] * (3 if replay else 1)


def test_an_event_that_differs_in_each_pass_is_sent_once():
    def body(run):
        for number in range(3):
            run.delta(f"{run.attempt}")
            run.delta("-")
            run.step(f"{number}", lambda: None)

    assert durably(body, replay=True).text == "1-2-3-"


@both_passes
def test_the_first_pass_gets_the_copy_that_a_replay_does(replay):
    value = {"b": (1.0, -0.0, 1.5, 1e20), 10: None, "2": "\ud83d\ude00"}
    copy = data(durably(lambda run: repr(run.step("a", lambda: value)), replay=replay))
    assert copy == repr({"2": "😀", "10": None, "b": [1, 0, 1.5, 10**20]})


class Declined(Exception):
    def __init__(self, card, *, reason):
        super().__init__(f"{card}: {reason}")
        self.reason, self.socket = reason, object()


class Busy(AgentError):
    pass


class Wordy(LookupError):
    def __init__(self):
        self.thing = object()

    def __str__(self):
        return f"lost {type(self.thing).__name__}"


def local_error():
    class Local(ValueError):
        pass

    return Local("local")


@both_passes
@pytest.mark.parametrize(
    ("error", "kind", "attributes"),
    [
        (KeyError("k"), KeyError, {"args": ("k",)}),
        (FileNotFoundError(2, "Gone", "a.txt"), FileNotFoundError, {"filename": "a.txt"}),
        (sqlite3.IntegrityError("twice"), sqlite3.IntegrityError, {}),
        (json.JSONDecodeError("bad", "{", 1), json.JSONDecodeError, {"pos": 1}),
        (HTTPError("u", 503, "Busy", None, None), HTTPError, {"code": 503}),
        (Declined("visa", reason="stolen"), Declined, {"reason": "stolen"}),
        (Busy("Busy.", code="busy", retryable=True), Busy, {"code": "busy"}),
        (Wordy(), LookupError, {}),
        (local_error(), ValueError, {}),
        (StopIteration("end"), Exception, {}),
    ],
)
def test_a_failure_is_raised_alike_in_each_pass(error, kind, attributes, replay):
    caught = []

    async def body(run):
        try:
            await run.step("a", raising(error))
        except Exception as rebuilt:
            caught.append(rebuilt)

    assert durably(body, replay=replay).steps[0]["status"] == "failed"
    [rebuilt] = caught
    assert type(rebuilt) is kind and str(rebuilt) == str(error) and rebuilt is not error
    assert {name: getattr(rebuilt, name) for name in attributes} == attributes
    if isinstance(error, AgentError):
        assert rebuilt.failure == error.failure


@both_passes
def test_a_child_that_failed_is_not_called_again(replay):
    calls = []

    def on_call(request):
        calls.append(request["input"])
        raise AgentError("No.", code="busy")

    def body(run):
        codes = []
        for _ in range(2):
            try:
                run.call("a", "b", {"n": 1})
            except ChildError as error:
                codes.append([error.callee, error.code])
        return codes

    assert data(durably(body, on_call=on_call, replay=replay)) == [["a/b", "busy"]] * 2
    assert len(calls) == 2


@both_passes
@pytest.mark.parametrize("durable", [False, True])
def test_a_started_child_has_events_and_a_result(durable, replay):
    def plain(run):
        child = run.start("a", "b")
        return [[each["event"] for each in child], child.result()["data"]]

    async def awaiting(run):
        child = await run.start("a", "b")
        return [[each["event"] async for each in child], (await child.result())["data"]]

    for body in (plain, awaiting):
        outcome = durably(body, durable, on_call=lambda _: 7, replay=replay)
        assert data(outcome) == [["started", "completed"], 7]


def nested(depth):
    return [nested(depth - 1)] if depth else 1


def twice(run):
    run.step("a", lambda: 1)
    run.sleep("a", 1)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda run: run.step("a", lambda: {"at": [datetime.now()]}), '"a"|result/at/0|datetime'),
        (lambda run: run.step("a", lambda: {1}), '"a"|is of type set|Return plain JSON'),
        (lambda run: run.step("a", lambda: 2**70), '"a"|as a string'),
        (lambda run: run.step("a", lambda: nested(125)), '"a"|nested past'),
        (lambda run: run.step("a", lambda: "x" * 2**24), '"a"|max_message_bytes|reference'),
        (lambda run: run.step("a", lambda: dict.fromkeys(range(10**5))), '"a"|different keys'),
        (twice, '"a" is used twice'),
        (lambda run: run.step("x" * 257, lambda: 1), "256 characters"),
        (lambda run: run.step(1, lambda: 1), "Pass a string"),
        (lambda run: run.step("a", 1), '"a"|Pass a function'),
        (lambda run: run.step("a", lambda: run.step("b", int)), '"b") is inside the step "a"'),
        (lambda run: run.step("a", lambda: run.sleep("b", 1)), 'inside the step "a"'),
        (lambda run: run.step("a", lambda: run.ask("b")), 'run.ask is inside the step "a"'),
        (lambda run: run.step("a", lambda: run.call("b", "c")), 'run.call is inside the step "a"'),
        (lambda run: run.sleep("a", 367 * DAY_MS), '"a"|up to a year'),
        (lambda run: run.sleep("a", float("nan")), '"a"|milliseconds'),
        (lambda run: run.sleep("a", "1s"), '"a"|milliseconds'),
        (lambda run: run.ask("a", timeout_ms=0), "timeout_ms must be"),
        (lambda run: run.ask("a", scope=""), "scope of a question is empty"),
    ],
)
def test_bad_input_names_its_cause(body, words):
    error = durably(body).response["metadata"]["error"]
    assert [each for each in words.split("|") if each not in error] == [], error


def test_the_deepest_result_comes_back_in_a_replay():
    assert data(durably(lambda run: run.step("a", lambda: nested(124)), replay=True)) == nested(124)


@pytest.mark.parametrize("body", [lambda run: run.step("a", int), lambda run: run.sleep("a", 1)])
def test_steps_need_a_durable_action(body):
    assert "durable=True" in durably(body, durable=False).response["metadata"]["error"]


@both_passes
@pytest.mark.parametrize("durable", [False, True])
def test_a_question_times_out_or_is_withdrawn_and_the_run_goes_on(durable, replay):
    signal = threading.Event()

    async def body(run):
        codes = []
        for options in ({"timeout_ms": DAY_MS}, {"signal": signal}):
            try:
                await run.ask("Well?", **options)
            except AgentError as error:
                codes.append(error.code)
        try:
            await asyncio.wait_for(run.ask("Quick?"), 0.1)
        except asyncio.TimeoutError:
            codes.append("wait_for")
        return [codes, await run.ask("Last?")]

    def on_ask(question):
        if "timeout_ms" not in question:
            signal.set()
        return 1 if question["question"] == "Last?" else NO_ANSWER

    outcome = durably(body, durable, on_ask=on_ask, replay=replay)
    assert data(outcome) == [["timeout", "cancelled", "wait_for"], 1]
    closings = [e["payload"] for e in outcome.events if e["event"] == "paperclip_question_closed"]
    assert [each["reason"] for each in closings] == ["timeout", "withdrawn", "withdrawn"]


def test_a_question_is_known_by_its_text_or_id_its_scope_and_its_count():
    def ids(*questions):
        def body(run):
            for text, options in questions:
                run.ask(text, **options)

        return [each["name"] for each in durably(body, on_ask=lambda _: 1).steps]

    first = ids(("a", {}), ("a", {}), ("a", {"scope": "s"}), ("b", {}), ("a", {"id": "a"}))
    assert len(set(first)) == 5
    assert ids(("new", {"id": "a"}), ("b", {}), ("a", {})) == [first[4], first[3], first[0]]


def test_a_cancel_reaches_a_running_body():
    stopped = threading.Semaphore(0)

    async def body(run):
        def plain(step):
            while not step.cancelled:
                time.sleep(0.005)
            stopped.release()

        async def awaiting():
            try:
                run.delta("go")
                await asyncio.sleep(600)
            finally:
                stopped.release()

        await asyncio.gather(run.step("a", plain), run.step("b", awaiting))

    outcome = durably(body, cancel_when=lambda event: event["event"] == "delta")
    assert outcome.response["metadata"]["code"] == "cancelled" and outcome.steps == []
    assert stopped.acquire(timeout=30) and stopped.acquire(timeout=30)
