"""Wraps LangChain's methods for calling a model or a tool. Outside a turn they are as they were.

A callback could watch a call, but could not give a stored result in its place.
"""

import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import ContextVar
from functools import cache, partial, wraps
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import BaseTool
from langgraph._internal._runnable import RunnableCallable

from ._calls import INSIDE, Caller, Calls, finish

CALLS: ContextVar[Calls | None] = ContextVar("paperclip_calls", default=None)

Method = Callable[..., Any]


@cache
def install() -> None:
    _wrap(BaseChatModel, "_generate_with_cache", partial(_generate, Caller(False)))
    _wrap(BaseChatModel, "_agenerate_with_cache", partial(_generate, Caller(True)))
    _wrap(BaseChatModel, "stream", _stream)
    _wrap(BaseChatModel, "astream", _astream)
    _wrap(BaseTool, "run", partial(_run, Caller(False)))
    _wrap(BaseTool, "arun", partial(_run, Caller(True)))
    if sys.version_info < (3, 11):
        _wrap(RunnableCallable, "ainvoke", _with_config)


def _wrap(kind: type, name: str, hook: Method) -> None:
    original = getattr(kind, name)

    @wraps(original)
    def method(*arguments: Any, **named: Any) -> Any:
        return (partial(hook, original) if CALLS.get() else original)(*arguments, **named)

    setattr(kind, name, method)


def _generate(caller: Caller, original: Method, model: Any, messages: Any, **named: Any) -> Any:
    call, calls = partial(original, model, messages, **named), CALLS.get()
    if not calls or not (manager := named.get("run_manager")):
        return call()
    coroutine = calls.model(caller, call, messages[-1] if messages else None, manager)
    return coroutine if caller.is_async else finish(coroutine)


def _run(
    caller: Caller, original: Method, tool: Any, tool_input: Any, *more: Any, **named: Any
) -> Any:
    call, calls = partial(original, tool, tool_input, *more), CALLS.get()
    assert calls
    coroutine = calls.tool(caller, call, tool, tool_input, named)
    return coroutine if caller.is_async else finish(coroutine)


def _stream(original: Method, model: Any, *arguments: Any, **named: Any) -> Iterator[Any]:
    """The node gets the reply as one piece, once it is stored. Callers see it as it is written."""
    if INSIDE.get() == "model":
        yield from original(model, *arguments, **named)
    else:
        yield _as_chunk(model.invoke(*arguments, **named))


async def _astream(
    original: Method, model: Any, *arguments: Any, **named: Any
) -> AsyncIterator[Any]:
    if INSIDE.get() == "model":
        async for chunk in original(model, *arguments, **named):
            yield chunk
    else:
        yield _as_chunk(await model.ainvoke(*arguments, **named))


def _as_chunk(message: Any) -> AIMessageChunk:
    return AIMessageChunk(**{key: value for key, value in message if key != "type"})


async def _with_config(
    original: Method, node: Any, input: Any, config: Any = None, **named: Any
) -> Any:
    """Before Python 3.11 LangGraph does not tell a node its config, which `interrupt` needs."""
    token = var_child_runnable_config.set(config or var_child_runnable_config.get())
    try:
        return await original(node, input, config, **named)
    finally:
        var_child_runnable_config.reset(token)
