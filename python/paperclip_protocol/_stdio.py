"""The stdio binding: one envelope a line each way."""

import asyncio
import functools
import os
import queue
import re
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from ._attempt import THREAD_NAME
from ._connection import Connection, OneReply
from ._dispatcher import Dispatcher
from ._errors import AgentError, log
from ._unsent import MAX_WRITE_BYTES
from ._waiting import call_on
from ._wire import MIB, decode

#: How long functions have to clean up once the gateway has gone.
_EXIT_GRACE_S = 0.5
#: How long the running steps of durable runs have to end, once the process is told to stop.
_STEP_GRACE_S = 30
_POLL_S = 0.02
_GONE = "The gateway has gone."
#: How much of each end of an unreadable line is searched for the name of its run.
_END_BYTES = 1024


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
    """Writes on a thread of its own, so that a full pipe delays no cancel and no event loop."""

    shared = True

    def __init__(self, output: BinaryIO) -> None:
        self.loop = asyncio.get_running_loop()
        #: Nobody reads the other end any more.
        self.broken = False
        self._output = output
        self._queue: queue.SimpleQueue[tuple[bytes, Callable[[], None]]] = queue.SimpleQueue()
        threading.Thread(target=self._pump, daemon=True).start()

    def write(self, lines: bytes) -> None:
        self.write_then(lines, lambda: None)

    def write_then(self, lines: bytes, written: Callable[[], None]) -> None:
        self._queue.put((lines, written))

    def flush(self) -> None:
        """Waits until all that has been written has left."""
        flushed = threading.Event()
        self.write_then(b"", flushed.set)
        flushed.wait()

    def _pump(self) -> None:
        while True:
            batch = [self._queue.get()]
            size = len(batch[0][0])
            while size < MAX_WRITE_BYTES and not self._queue.empty():
                batch.append(self._queue.get())
                size += len(batch[-1][0])
            # If the gateway has gone, stdin says so.
            try:
                self._output.write(b"".join(lines for lines, _ in batch))
                self._output.flush()
            except OSError:
                self.broken = True
            for _, written in batch:
                # This may wake an event loop that has closed since.
                with suppress(RuntimeError):
                    written()


def serve(dispatcher: Dispatcher) -> None:
    source, output = take_pipes()
    if source.isatty():
        log.warning("This is a stdio agent: name it in paperclip.yaml. Ctrl-D stops it.")

    async def main() -> _Pipe:
        loop, closed, pipe = asyncio.get_running_loop(), asyncio.Event(), _Pipe(output)

        def leave(end_attempts: Callable[[], None]) -> None:
            if dispatcher.has_durable_actions:
                _let_steps_end(dispatcher, pipe)
            deadline = threading.Timer(_EXIT_GRACE_S, os._exit, [0])
            deadline.daemon = True
            deadline.start()
            end_attempts()
            call_on(loop, closed.set)

        def stop() -> None:
            args = [lambda: dispatcher.interrupt_all("The agent is stopping.")]
            threading.Thread(target=leave, args=args, daemon=True).start()

        # On a thread of its own, so that even a blocked event loop delays no handshake or cancel.
        def listen() -> None:
            try:
                # Ends any text that was printed before the pipes were taken.
                pipe.write(b"\n")
                while True:
                    line, oversize = _read_line(source, dispatcher.max_request_bytes)
                    if not line:
                        break
                    if oversize:
                        _refuse(dispatcher, line, dispatcher.too_large(), pipe)
                    else:
                        _receive(dispatcher, line, pipe)
            finally:
                dispatcher.abandon_all(_GONE, spare_durable=True)
                leave(lambda: dispatcher.abandon_all(_GONE))

        if dispatcher.has_durable_actions:
            _on_sigterm(stop)
        threading.Thread(target=listen, daemon=True).start()
        await closed.wait()
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others)
        return pipe

    asyncio.run(main()).flush()
    for thread in threading.enumerate():
        if thread.name == THREAD_NAME:
            thread.join()


def _on_sigterm(listener: Callable[[], None]) -> None:
    if threading.current_thread() is not threading.main_thread():
        return
    before = signal.signal(signal.SIGTERM, lambda *_: listener())
    # The worker of a process pool must still die of it.
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, before))


def _let_steps_end(dispatcher: Dispatcher, pipe: _Pipe) -> None:
    """Waits until each durable run has parked, while a gateway is there to store their steps."""
    dispatcher.close()
    deadline = time.monotonic() + _STEP_GRACE_S
    while dispatcher.has_durable_attempts and not pipe.broken and time.monotonic() < deadline:
        # Only a write shows that the reader has gone.
        pipe.write(b"\n")
        time.sleep(_POLL_S)


def _read_line(source: BinaryIO, max_bytes: int) -> tuple[bytes, bool]:
    """Gives the line, and whether it is too long, in which case only its two ends are kept."""
    line = source.readline(max_bytes + 1)
    if len(line.removesuffix(b"\n")) <= max_bytes:
        return line, False
    head, tail = line[:_END_BYTES], line[-_END_BYTES:]
    while not tail.endswith(b"\n") and (more := source.readline(MIB)):
        tail = (tail + more)[-_END_BYTES:]
    return head + tail, True


def _receive(dispatcher: Dispatcher, line: bytes, pipe: _Pipe) -> None:
    try:
        parsed = decode(line) if line.strip() else []
    except ValueError as error:
        refusal = AgentError(f"The line is not JSON: {error}.", code="invalid_request")
        return _refuse(dispatcher, line, refusal, pipe)
    ignored = None
    for message in parsed if isinstance(parsed, list) else [parsed]:
        try:
            dispatcher.receive(message, pipe)
        except AgentError as refusal:
            if refusal.code != "unknown_run":
                ignored = ignored or str(refusal)
    # Once for each line, which may hold a million.
    if ignored:
        log.warning("Ignored a message on stdin: %s", ignored)


def _refuse(dispatcher: Dispatcher, line: bytes, refusal: AgentError, pipe: _Pipe) -> None:
    """Rejects a request that cannot be parsed, if its two ends name its run."""
    ends = (line[:_END_BYTES] + line[_END_BYTES:][-_END_BYTES:]).decode(errors="replace")
    ids = re.findall(r'"paperclip_id"\s*:\s*"([^"\\]+)"', ends)
    old = re.match(r'\s*{\s*"version"\s*:\s*"v?1\.0"', ends)
    if not (ids or old) or not re.search(r'"type"\s*:\s*"request"', ends):
        return log.warning("Ignored a line on stdin: %s", refusal)
    attempts = re.findall(r'"attempt"\s*:\s*([0-9]{1,9})', ends) or ["1"]
    # A gateway writes these after the input and the context, so the last are not the caller's.
    payload = {"paperclip_id": ids[-1] if ids else "", "attempt": int(attempts[-1])}
    dispatcher.reject(payload, refusal, OneReply(pipe, dispatcher.version) if old else pipe)
