"""The stdio binding: one envelope a line each way."""

import asyncio
import functools
import os
import sys
import threading
from contextlib import suppress
from typing import BinaryIO

from ._attempt import THREAD_NAME
from ._connection import Connection
from ._dispatcher import Dispatcher
from ._errors import AgentError, log
from ._wire import decode

#: How long functions have to clean up once the gateway has gone.
_EXIT_GRACE_S = 0.5


@functools.cache
def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Keeps stdin and stdout for the protocol, from C code and child processes too."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    return pipes


class _Pipe(Connection):
    shared = True

    def __init__(self, output: BinaryIO) -> None:
        self.loop = asyncio.get_running_loop()
        self._output = output
        self._lock = threading.Lock()

    def write(self, lines: bytes) -> None:
        # If the gateway has gone, stdin says so.
        with self._lock, suppress(BrokenPipeError):
            self._output.write(lines)
            self._output.flush()


def serve(dispatcher: Dispatcher) -> None:
    source, output = take_pipes()
    if source.isatty():
        log.warning("This is a stdio agent: name it in paperclip.yaml. Ctrl-D stops it.")

    async def main() -> None:
        loop, closed, pipe = asyncio.get_running_loop(), asyncio.Event(), _Pipe(output)

        # On a thread of its own, so that even a blocked event loop delays no handshake or cancel.
        def listen() -> None:
            try:
                # Ends any text that was printed before the pipes were taken.
                pipe.write(b"\n")
                for line in source:
                    _receive(dispatcher, line, pipe)
            finally:
                deadline = threading.Timer(_EXIT_GRACE_S, os._exit, [0])
                deadline.daemon = True
                deadline.start()
                dispatcher.abandon_all("The gateway has gone.")
                loop.call_soon_threadsafe(closed.set)

        threading.Thread(target=listen, daemon=True).start()
        await closed.wait()
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others)

    asyncio.run(main())
    for thread in threading.enumerate():
        if thread.name == THREAD_NAME:
            thread.join()


def _receive(dispatcher: Dispatcher, line: bytes, pipe: _Pipe) -> None:
    try:
        parsed = decode(line) if line.strip() else []
    except ValueError as error:
        return log.warning("Ignored a line on stdin that is not JSON: %s", error)
    for message in parsed if isinstance(parsed, list) else [parsed]:
        try:
            # Only the parent writes here. An oversize line is read whole, to name its run.
            dispatcher.receive(message, pipe, len(line) > dispatcher.max_request_bytes)
        except AgentError as refusal:
            if refusal.code != "unknown_run":
                log.warning("Ignored a message on stdin: %s", refusal)
