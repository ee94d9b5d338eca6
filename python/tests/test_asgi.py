import asyncio
import json
import threading

import pytest

from paperclip_protocol import Agent, Run, _asgi, paperclip_action


def post(function, version="1.2", on_body=lambda body: None, **fields):
    """Gives the status and the body."""
    request = {"version": version, "type": "request", "payload": {"action": "act", **fields}}
    scope = {"type": "http", "method": "POST", "headers": [(b"content-type", b"application/json")]}
    sent = []

    async def send(message):
        sent.append(message)
        on_body(message.get("body"))

    async def main():
        inbox = asyncio.Queue()
        inbox.put_nowait({"type": "http.request", "body": json.dumps(request).encode()})
        await asyncio.wait_for(Agent([function])(scope, inbox.get, send), 30)

    asyncio.run(main())
    return sent[0]["status"], b"".join(message["body"] for message in sent[1:])


def test_a_quiet_stream_gets_blank_lines(monkeypatch):
    monkeypatch.setattr(_asgi, "HEARTBEAT_S", 0.001)
    beaten = threading.Event()
    act = paperclip_action("act")(lambda: beaten.wait(30))
    _, body = post(act, on_body=lambda body: body == b"\n" and beaten.set())
    assert json.loads(body.split()[-1])["payload"]["payload"] == {"data": True}


def test_a_flood_from_a_thread_arrives_whole_and_in_order():
    @paperclip_action("act")
    def act(run: Run):
        for _ in range(5000):
            run.delta("x")

    events = [json.loads(line)["payload"] for line in post(act)[1].split()[1:]]
    assert [event["seq"] for event in events] == list(range(1, 5003))


@pytest.mark.parametrize(("asks", "status"), [(False, 200), (True, 502)])
def test_version_1_0_gets_one_response(asks, status, monkeypatch):
    monkeypatch.setattr(_asgi, "HEARTBEAT_S", 0.001)

    @paperclip_action("act")
    async def act(run: Run):
        run.progress(1)
        await asyncio.sleep(0.01)
        return await run.ask("Well?") if asks else 1

    got, body = post(act, "1.0")
    reply = json.loads(body)
    assert (got, reply["version"], reply["type"]) == (status, "1.0", "response")
    assert reply["payload"]["data"] == (None if asks else 1)


def test_a_durable_run_parks_when_no_ack_reaches_it(monkeypatch):
    monkeypatch.setattr(_asgi, "HEARTBEAT_S", 0.01)

    @paperclip_action("act", durable=True)
    def act(run: Run):
        return run.step("a", lambda: 1)

    _, body = post(act, durable={"connection_id": "c", "records": 0, "key_seed": "s", "now": 0})
    *_, step, last = (json.loads(line)["payload"] for line in body.split())
    assert (step["payload"]["result"], last["event"], last["payload"]) == (1, "paperclip_park", {})
