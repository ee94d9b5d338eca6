"""The same agent as agent.js, with a plain action as well as an async one."""

import os
import socket
import sys

from paperclip_protocol import Agent, Run, paperclip_action


def note(mark):
    with open(os.environ["PROGRESS"], "a") as file:
        file.write(mark)


@paperclip_action("flood")
async def flood(pieces: int, size: int, run: Run) -> None:
    try:
        for n in range(pieces):
            run.delta(str(n).ljust(size))
            note(".")
            await run.drain()
    finally:
        note("!")


@paperclip_action("flood_plain")
def flood_plain(pieces: int, size: int, run: Run) -> None:
    try:
        for n in range(pieces):
            # Its events wait by themselves. It drains only to hear of a cancel.
            run.delta(str(n).ljust(size))
            note(".")
            if run.cancelled:
                run.drain()
    finally:
        note("!")


@paperclip_action("reckless")
async def reckless(pieces: int, size: int, run: Run) -> None:
    for n in range(pieces):
        run.delta(str(n).ljust(size))


@paperclip_action("take")
def take(text: str = "") -> int:
    return len(text)


@paperclip_action("crash")
def crash() -> None:
    raise RuntimeError("out of cheese")


agent = Agent(
    [flood, flood_plain, reckless, take, crash],
    max_message_bytes=2**26,
    max_unsent_bytes=int(os.environ["MAX_UNSENT"]),
)
if sys.argv[1] == "http":
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(agent, log_level="warning")).run([listener])
else:
    agent.serve_stdio()
