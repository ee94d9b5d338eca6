import asyncio
import sys
import threading
from datetime import datetime, timedelta, timezone
from typing import TypedDict

import pytest

from paperclip_protocol import AgentError, Partial, Run, paperclip_action
from paperclip_protocol.testing import run_action


class Page(TypedDict):
    page: int


def doing(body, **options):
    @paperclip_action("act", events={"page_read": Page})
    def act(run: Run) -> int | Partial:
        return body(run)

    return run_action(act, **options)


def raising(error):
    def body(_):
        raise error

    return body


def test_events_are_numbered_in_order():
    def body(run):
        run.progress(10, "Reading")
        run.delta("hm", "reasoning")
        run.delta("a")
        run.emit("page_read", {"page": 1})
        return Partial("half", reason="Torn.")

    outcome = doing(body)
    names = ["started", "progress", "delta", "delta", "page_read", "completed"]
    assert [(each["seq"], each["event"]) for each in outcome.events] == list(enumerate(names, 1))
    assert outcome.text == "a"
    assert outcome.response["status"] == "partial"
    assert outcome.response["metadata"]["reason"] == "Torn."


@pytest.mark.parametrize(
    ("body", "code", "message"),
    [
        (lambda run: "1", "invalid_output", "output must be an integer"),
        (lambda run: 2**53, "invalid_output", "send it as a string"),
        (lambda run: Partial([float("nan")]), "invalid_output", "output/0 is nan"),
        (lambda run: Partial({1, 2}), "invalid_output", "is of type set"),
        (lambda run: run.emit("page_red"), "invalid_execution_flow", 'mean "page_read"'),
        (lambda run: run.emit("page_read"), "invalid_execution_flow", "page is required"),
        (lambda run: run.progress(101), "invalid_execution_flow", "from 0 to 100"),
        (lambda run: run.delta("x" * 2**24), "invalid_execution_flow", "max_message_bytes"),
        (raising(AgentError("x" * 2**24)), "agent_error", "max_message_bytes"),
        (raising(AgentError("Busy.", code="busy")), "busy", "Busy."),
        (raising(AgentError("", retry_strategy={"type": "?"})), "agent_error", "Its log has"),
        (lambda run: sys.exit(), "agent_error", "Its log has"),
    ],
)
def test_a_failure_names_its_cause(body, code, message):
    failure = doing(body).response["metadata"]
    assert failure["code"] == code and message in failure["error"]


def test_an_accident_goes_to_the_log_alone(caplog):
    outcome = doing(raising(KeyError("hunter2")))
    assert "hunter2" not in repr(outcome)
    assert "hunter2" in caplog.text and outcome.response["metadata"]["paperclip_id"] in caplog.text


def test_questions_open_one_at_a_time():
    @paperclip_action("act")
    async def act(run: Run) -> list[int]:
        return await asyncio.gather(run.ask("a", int), run.ask("bb", int))

    outcome = run_action(act, attempt=2, on_ask=lambda asked: len(asked["question"]))
    assert outcome.response["data"] == [1, 2]
    assert [each["payload"]["question_id"] for each in outcome.events[1:3]] == ["q-2-1", "q-2-2"]


def test_a_cancel_ends_a_wait_for_an_answer():
    stopped = threading.Event()

    def body(run):
        try:
            run.ask("Well?")
        except asyncio.CancelledError:
            if run.cancelled:
                stopped.set()

    outcome = doing(body, cancel_when=lambda event: event["event"] == "input_required")
    assert outcome.response["metadata"]["code"] == "cancelled"
    assert stopped.wait(30)


def test_a_child_gives_its_data_or_its_failure():
    def body(run):
        return run.call("words", "count", {"n": 2})["data"]

    assert doing(body, on_call=lambda call: call["input"]["n"]).response["data"] == 2
    failure = doing(body, on_call=raising(AgentError("No.", code="busy"))).response["metadata"]
    assert failure["error"] == "The call to words/count failed (busy): No."
    with pytest.raises(AssertionError, match="Pass on_call"):
        doing(body)


def test_a_child_may_start_later():
    calls = []

    def later(start_at):
        def body(run):
            run.call("words", "count", start_at=start_at)
            return 1

        return doing(body, on_call=calls.append).response

    berlin = datetime(2030, 3, 1, 9, 30, tzinfo=timezone(timedelta(hours=1)))
    assert later(berlin)["data"] == 1
    assert calls[0]["meta"] == {"start_at": "2030-03-01T08:30:00+00:00"}
    assert "start_at must be a datetime" in later("tomorrow")["metadata"]["error"]


def test_a_run_that_gets_no_thread_fails_alone(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", raising(RuntimeError("can't start new thread")))
    assert doing(lambda run: 1).response["metadata"]["code"] == "agent_error"
