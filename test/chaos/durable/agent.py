"""agent.js in Python, as an async action and as a plain one. Usage: agent.py SDK NAME FOLDER"""

import asyncio
import json
import os
import signal
import socket
import sys
import time
import uuid
from contextlib import contextmanager

SDK, AGENT_ID, FOLDER = sys.argv[1:]
sys.path.insert(0, SDK)

from paperclip_protocol import Agent, Run, paperclip_action  # noqa: E402

LEDGER = os.open(os.path.join(FOLDER, "ledger.ndjson"), os.O_WRONLY | os.O_APPEND)
VERSION = os.getpid() % 2


class Script:
    """What both kinds of action do without waiting."""

    has_worked = False

    def __init__(self, key, run):
        self.key, self.run, self.results, self.tokens = key, run, {}, {}
        if not Script.has_worked:
            Script.has_worked = True
            with open(os.path.join(FOLDER, f"{AGENT_ID}.pids"), "a") as pids:
                print(os.getpid(), file=pids)

    def say(self, name, word):
        self.run.delta(f"{name}:{word} ")

    def keep(self, name, word):
        self.results[name] = word
        self.say(name, word)

    def note(self, what, name, **more):
        entry = {"key": self.key, "attempt": self.run.attempt, "what": what, "name": name}
        line = json.dumps({**entry, "token": self.tokens[name], **more})
        os.write(LEDGER, f"{line}\n".encode())

    def begin(self, name, kind, step):
        self.tokens[name] = str(uuid.uuid4())
        self.note("began", name, step_key=step.key, once=kind == "once")
        self.say(name, 1)

    def end(self, name, kind):
        self.say(name, 2)
        if kind == "throws":
            raise ValueError("On purpose.")
        return self.tokens[name]

    @contextmanager
    def step(self, name):
        try:
            yield
            if name in self.tokens:
                self.note("given", name)
        except Exception as error:
            if getattr(error, "code", None) == "step_interrupted":
                self.keep(name, "interrupted")
            elif "On purpose." in str(error):
                self.keep(name, "caught")
            else:
                raise


@paperclip_action("play", durable=True)
async def play(key: str, parts: list, run: Run) -> dict:
    script = Script(key, run)

    async def step(name, kind, ms):
        async def body(step):
            script.begin(name, kind, step)
            await asyncio.sleep(ms / 1000)
            return script.end(name, kind)

        with script.step(name):
            script.results[name] = await run.step(name, body, once=kind == "once")

    for index, part in enumerate(parts):
        name, kind = str(index), part["kind"]
        if kind == "text":
            script.say(name, "text")
        elif kind == "parallel":
            await asyncio.gather(*(step(name + lane, **part) for lane in "abc"))
        elif kind == "renamed":
            await run.step(f"{name}-v{VERSION}", lambda _: VERSION)
        elif kind == "sleep":
            await run.sleep(name, part["ms"])
        elif kind == "ask":
            script.keep(name, await run.ask(f"{key}/{name}", str))
        elif kind == "call":
            script.say(name, (await run.call(**part["child"]))["data"]["key"])
        else:
            await step(name, **part)
    return {"key": key, "results": script.results}


@paperclip_action("blocking", durable=True)
def blocking(key: str, parts: list, run: Run) -> dict:
    script = Script(key, run)

    def step(name, kind, ms):
        def body(step):
            script.begin(name, kind, step)
            time.sleep(ms / 1000)
            return script.end(name, kind)

        with script.step(name):
            script.results[name] = run.step(name, body, once=kind == "once")

    for index, part in enumerate(parts):
        name, kind = str(index), part["kind"]
        if kind == "text":
            script.say(name, "text")
        elif kind == "parallel":
            for lane in "abc":
                step(name + lane, **part)
        elif kind == "renamed":
            run.step(f"{name}-v{VERSION}", lambda _: VERSION)
        elif kind == "sleep":
            run.sleep(name, part["ms"])
        elif kind == "ask":
            script.keep(name, run.ask(f"{key}/{name}", str))
        elif kind == "call":
            script.say(name, run.call(**part["child"])["data"]["key"])
        else:
            step(name, **part)
    return {"key": key, "results": script.results}


def serve_http(agent):
    import uvicorn

    class Server(uvicorn.Server):
        async def shutdown(self, sockets=None):
            await agent.close(grace_ms=5_000)
            await super().shutdown(sockets)

    # uvicorn raises the signal again once it has stopped.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # asyncio turns Nagle's algorithm off only on a socket that names its protocol.
    listener = socket.socket(proto=socket.IPPROTO_TCP)
    listener.bind(("127.0.0.1", 0))
    listener.listen(2048)
    print(f'{{"msg":"listening","url":"http://127.0.0.1:{listener.getsockname()[1]}"}}', flush=True)
    Server(uvicorn.Config(agent, log_level="warning")).run([listener])


agent = Agent([play, blocking], agent_id=AGENT_ID, park_after_ms=100)
if AGENT_ID.endswith("stdio"):
    agent.serve_stdio()
else:
    serve_http(agent)
