import asyncio
import base64
import hmac
import json
import queue
import subprocess
import sys
import time
from pathlib import Path

import pytest

from paperclip_protocol import Agent, AgentError, Run, _stream, paperclip_action
from paperclip_protocol._connection import Connection


@paperclip_action("wait")
def wait(run: Run, size: int = 1, times: int = 1):
    for _ in range(times):
        run.delta("x" * size)
    return run.ask("Go on?")


class Wire(Connection):
    replaceable = True

    def __init__(self, agent, kind="request", version="1.2", **fields):
        self.inbox = queue.SimpleQueue()
        payload = {"paperclip_id": "pc-1", "action": "wait", **fields}
        agent._dispatcher.receive({"version": version, "type": kind, "payload": payload}, self)

    def write(self, lines):
        for line in lines.splitlines():
            self.inbox.put(json.loads(line)["payload"])

    def on_break(self, listener):
        self.cut = listener

    def take(self, count):
        taken = [self.inbox.get(timeout=30) for _ in range(count)]
        return [m.get("event") or m.get("failure", {}).get("code") or m["status"] for m in taken]


ASKED = ["accepted", "started", "delta", "input_required"]


@pytest.fixture
def agent():
    return Agent([wait])


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"version": "1.1"}, "unsupported_version"),
        ({"version": []}, "unsupported_version"),
        ({"action": "wiat"}, "tool_unavailable"),
        ({"input": {"size": "1"}}, "invalid_payload"),
        ({"input": []}, "invalid_request"),
        ({"attempt": 0}, "invalid_request"),
        ({"resume_after": 0, "epoch": 1}, "unknown_run"),
        ({"version": "v1.2", "new_field": 1}, "accepted"),
    ],
)
def test_handshakes(agent, fields, code):
    assert Wire(agent, **fields).take(1) == [code]


def test_a_cancel_that_comes_first_wins(agent):
    with pytest.raises(AgentError, match="does not know"):
        Wire(agent, "cancel")
    assert Wire(agent).take(1) == ["cancelled"]
    assert Wire(agent, attempt=2).take(4) == ASKED


def test_an_attempt_runs_once(agent):
    first = Wire(agent)
    assert first.take(4) == ASKED
    assert Wire(agent).take(1) == ["conflict"]
    Wire(agent, "cancel")
    assert first.take(1) == ["failed"]
    assert Wire(agent).take(1) == ["conflict"]


def test_the_highest_epoch_holds_the_stream_even_past_its_end(agent):
    assert Wire(agent).take(4) == ASKED
    second = Wire(agent, resume_after=2, epoch=2)
    assert second.take(2) == ["accepted", "input_required"]
    assert Wire(agent, resume_after=2, epoch=1).take(1) == ["conflict"]
    Wire(agent, "answer", question_id="q-1-1", value=1)
    assert second.take(1) == ["completed"]
    assert Wire(agent, resume_after=0, epoch=3).take(5) == [*ASKED, "completed"]


def test_work_stops_if_the_missed_events_are_gone(agent):
    first = Wire(agent, input={"size": 2**20, "times": 17})
    assert first.take(20)[-1] == "input_required"
    assert Wire(agent, resume_after=1, epoch=1).take(1) == ["unknown_run"]
    assert first.take(1) == ["failed"]


def test_work_stops_if_no_gateway_comes_back(agent, monkeypatch):
    monkeypatch.setattr(_stream, "GRACE_S", 0)
    first = Wire(agent)
    first.take(4)
    first.cut()
    deadline = time.monotonic() + 30
    while agent._dispatcher._live and time.monotonic() < deadline:
        time.sleep(0.01)
    assert Wire(agent, resume_after=3, epoch=1).take(1) == ["unknown_run"]


def test_close_waits_for_a_gateway_to_fetch_an_ending_that_it_missed(agent):
    first = Wire(agent)
    first.take(4)
    first.cut()
    Wire(agent, "answer", question_id="q-1-1", value=1)

    async def main():
        while agent._dispatcher._live:
            await asyncio.sleep(0.01)
        closing = asyncio.create_task(agent.close(grace_ms=600_000))
        await asyncio.sleep(0)
        assert not closing.done()
        assert Wire(agent, paperclip_id="pc-2").take(1) == ["overloaded"]
        assert Wire(agent, resume_after=3, epoch=1).take(2) == ["accepted", "completed"]
        await closing

    asyncio.run(asyncio.wait_for(main(), 30))


def token(secret="s", alg="HS256", **claims):
    def part(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    scope = {"paperclip_id": "pc-1", "attempt": 1, "agent_id": "python", "action": "wait"}
    parts = {"alg": alg}, {**scope, "exp": time.time() + 900, **claims}
    signed = b".".join(part(json.dumps(each).encode()) for each in parts)
    return (signed + b"." + part(hmac.digest(secret.encode(), signed, "sha256"))).decode()


def test_only_a_fitting_token_is_taken():
    agent = Agent([wait], scope_secret="s")
    unfit = [token("other"), token(alg="none"), token(exp=1), token(attempt=2), token(action="a")]
    for bad in [None, "", "é.é.é", *unfit]:
        assert Wire(agent, context={"scope_token": bad}).take(1) == ["unauthorized"]
    assert Wire(agent, context={"scope_token": token()}).take(4) == ASKED
    with pytest.raises(AgentError, match="another agent_id"):
        Wire(agent, "cancel", scope_token=token(agent_id="other"))


def serve(path, **options):
    command = [sys.executable, "-m", "paperclip_protocol", "serve", path]
    return subprocess.Popen(command, cwd=Path(__file__).parents[1], text=True, **options)


def test_a_child_survives_bad_lines_and_exits_with_its_stdin(tmp_path):
    (tmp_path / "_skipped.py").write_text("raise SystemExit")
    (tmp_path / "tool.py").write_text(
        "import time, paperclip_protocol as p\n"
        "@p.paperclip_action('block')\n"
        "async def block(): time.sleep(600)\n"
    )
    request = {"version": "1.2", "type": "request", "payload": {"action": "block"}}
    lines = ["{", "7", "[" * 100_000, json.dumps([request, request])]
    with serve(tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        output, _ = child.communicate("\r\n".join(lines), timeout=30)
    assert output.count('"accepted"') == 2 and child.returncode == 0


@pytest.mark.parametrize(
    ("file", "path", "message"),
    [("a.py", ".", "no actions"), ("json.py", ".", "Rename"), ("a.py", "b", "is not a folder")],
)
def test_a_path_that_cannot_be_served_is_named(tmp_path, file, path, message):
    (tmp_path / file).touch()
    with serve(tmp_path / path, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        _, log = child.communicate(timeout=30)
    assert child.returncode == 1 and message in log and "Traceback" not in log
