"""A graph's calls of models and tools. Each is made once, though its node may run again."""

import asyncio
import itertools
import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config, var_child_runnable_config
from langchain_core.tools import BaseTool, ToolException
from langgraph.errors import GraphInterrupt, ParentCommand
from pydantic import ValidationError

from .._run import Run
from .._step_errors import blame
from .._tool import ToolCall, digest
from .._waiting import running_loop
from .._wire import Json, clip
from ._log import Log
from ._questions import ask, question_of
from ._reply import Reply, end_tool, shown_json
from ._scratchpad import Scratchpad

#: The kind of call that this code is part of. What a tool does inside is not shown, and is no step.
INSIDE: ContextVar[str | None] = ContextVar("paperclip_inside", default=None)


class Caller(NamedTuple):
    """Lets one coroutine serve plain callers too. For them it never suspends."""

    is_async: bool

    @property
    def can_wait(self) -> bool:
        """False for a plain call on the event loop, which would block the loop that it needs."""
        return self.is_async or not running_loop()

    async def wait(self, outcome: Any) -> Any:
        return await outcome if self.is_async else outcome


def finish(coroutine: Coroutine[Any, Any, Any]) -> Any:
    try:
        coroutine.send(None)
    except StopIteration as end:
        return end.value
    raise RuntimeError("A plain call was suspended.")


class Calls:
    def __init__(self, run: Run, reply: Reply, log: Log, redo: Callable[[Any], None]) -> None:
        self._run, self._reply, self._log, self._redo = run, reply, log, redo
        self._alike: Counter[str] = Counter()
        self._lock = threading.Lock()
        #: What gives each outcome that this attempt has had, by the name of its step.
        self._outcomes: dict[str, Callable[[], Any]] = {}
        self._answers: Json = {}

    def begin_round(self) -> None:
        """An interrupted node begins again, and so comes to the same names."""
        self._alike.clear()

    async def model(self, caller: Caller, call: Callable[[], Any], last: Any, manager: Any) -> Any:
        """The prompt's `last` message names the step, since its first may hold the time."""
        if INSIDE.get() == "model":
            return await caller.wait(call())
        shown = not INSIDE.get() and "nostream" not in manager.tags

        async def body() -> Any:
            listener = _Listener(self._run, self._reply)
            if shown:
                manager.handlers = [*manager.handlers, listener]
            with _inside("model"):
                result = await caller.wait(call())
            message = result.generations[0].message
            if shown and not listener.heard:
                self._reply.say(message)
            self._reply.count(message, manager.metadata.get("ls_model_name"))
            replies = [[each.message, each.generation_info] for each in result.generations]
            return [replies, result.llm_output]

        if INSIDE.get():
            replies, output = await body()
        else:
            name = self._name("model", manager.metadata, str(getattr(last, "text", "")))
            replies, output = await self._once(caller, name, body)
            self._reply.note(replies[0][0], shown)
        generations = [ChatGeneration(message=one, generation_info=info) for one, info in replies]
        return ChatResult(generations=generations, llm_output=output)

    async def tool(
        self, caller: Caller, call: Callable[..., Any], tool: BaseTool, input: Any, options: Json
    ) -> Any:
        """A tool that interrupts is tried again after the answer, and each try is a step.

        A step holds all that its try led to, since the pass may end before the graph stores that.
        """
        if INSIDE.get():
            return await caller.wait(call(**options))
        config = ensure_config(options.get("config"))
        input = shown_json(tool._filter_injected_args(input) if isinstance(input, dict) else input)
        id = options.get("tool_call_id")
        name = self._name(tool.name, config.get("metadata", {}), id or [input])
        shown = self._reply.tool(tool.name, input, id, name)
        answers: list[Any] = []
        raised: list[Exception] = []

        async def body() -> Json:
            if not tries:
                shown.begin()
            pad = Scratchpad(config, name, answers if caller.can_wait else None)
            try:
                with _inside("tool", pad.config), self._log.copying() as entries:
                    output = await caller.wait(call(**{**options, "config": pad.config}))
                end_tool(shown, output)
                return {"output": output}
            except ParentCommand as signal:
                end_tool(shown, signal.args[0])
                return {"command": signal.args[0]}
            except GraphInterrupt as signal:
                if pad.is_unanswered:
                    return {"question": question_of(signal.args[0][0])}
                raised.append(signal)
                return {"interrupts": signal.args[0], "round": self._log.round, "entries": entries}
            except BaseException as error:
                _fail(shown, error)
                if not isinstance(error, ValidationError):
                    raise
                raised.append(error)
                return {"invalid": True}

        for tries in itertools.count():
            step = f"{name}/{tries}"
            outcome = await self._once(caller, step, body)
            if raised:
                raise raised[0]
            if "output" in outcome:
                return outcome["output"]
            if "command" in outcome:
                raise ParentCommand(outcome["command"])
            # The interrupts of an earlier round have had their answers.
            if outcome.get("round") == self._log.round:
                with _inside("tool"):
                    for entry in outcome["entries"]:
                        self._redo(entry)
                raise GraphInterrupt(outcome["interrupts"])
            if "invalid" in outcome:
                # LangGraph needs Pydantic's own error, which cannot be stored.
                with _inside("tool"):
                    return await caller.wait(call(**options))
            if question := outcome.get("question"):
                if step not in self._answers:
                    self._answers[step] = await caller.wait(ask(self._run, question, step))
                answers.append(self._answers[step])

    def _name(self, kind: str, metadata: Json, content: object) -> str:
        task = ensure_config().get("configurable", {}).get("checkpoint_ns")
        like = digest(task or metadata.get("langgraph_checkpoint_ns"), kind, content)
        with self._lock:
            self._alike[like] += 1
            return f"{clip(kind, 100)}#{like}#{self._alike[like]}"

    async def _once(self, caller: Caller, name: str, body: Callable[[], Awaitable[Any]]) -> Any:
        if name not in self._outcomes:
            if self._run.cancelled or self._run.parked:
                raise asyncio.CancelledError
            try:
                is_step = self._run._attempt.durable and caller.can_wait
                outcome = await (self._step(caller, name, body) if is_step else body())
            except Exception as error:
                self._outcomes[name] = _raising(error)
                raise
            self._outcomes[name] = lambda: outcome
        return self._outcomes[name]()

    async def _step(self, caller: Caller, name: str, body: Callable[[], Awaitable[Any]]) -> Any:
        raised: list[Exception] = []

        async def packed() -> Any:
            try:
                return self._log.pack(await body())
            except Exception as error:
                raised.append(error)
                raise

        try:
            step = self._run.step(name, packed if caller.is_async else lambda: finish(packed()))
            return self._log.unpack(await caller.wait(step))
        except Exception:
            if not raised:
                raise
        # A retry policy may read what the stored copy has lost.
        raise blame(raised[0], "step", name)


class _Listener(BaseCallbackHandler):
    run_inline = raise_error = True

    def __init__(self, run: Run, reply: Reply) -> None:
        self.heard = False
        self._run, self._reply = run, reply

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **_: Any) -> None:
        # Nothing else stops a model that streams on a thread.
        if self._run.cancelled:
            raise asyncio.CancelledError
        self.heard |= self._reply.say(chunk.message if chunk else AIMessageChunk(content=token))

    # A model streams only for a handler that has these two.

    def tap_output_aiter(self, run_id: object, output: Any) -> Any:
        return output

    tap_output_iter = tap_output_aiter


@contextmanager
def _inside(kind: str, config: RunnableConfig | None = None) -> Iterator[None]:
    inside = INSIDE.set(kind)
    configured = var_child_runnable_config.set(config or var_child_runnable_config.get())
    try:
        yield
    finally:
        var_child_runnable_config.reset(configured)
        INSIDE.reset(inside)


def _fail(call: ToolCall, error: BaseException) -> None:
    if isinstance(error, ValidationError):
        call.fail("The input does not fit the tool.")
    else:
        call.fail(str(error) if isinstance(error, ToolException) else error)


def _raising(error: Exception) -> Callable[[], Any]:
    def outcome() -> Any:
        raise error

    return outcome
