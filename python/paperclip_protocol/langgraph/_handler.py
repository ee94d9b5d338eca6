"""One turn: runs the graph in rounds, each of which ends in interrupts or in the graph's end."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Protocol

from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.pregel import Pregel
from langgraph.types import Command

from .._chat import ChatMessage, ChatReply
from .._errors import AgentError, misuse
from .._run import Run
from .._wire import Json
from ._calls import Calls
from ._files import with_files
from ._hooks import CALLS, install
from ._log import Log
from ._questions import ask, question_of
from ._reply import HISTORY, Reply
from ._saver import TurnSaver

Graph = Pregel[Any, Any, Any, Any]

_BREAKPOINT = "A breakpoint asks no question. Use interrupt() for interrupt_before and _after."


class ChatHandler(Protocol):
    def __call__(self, messages: list[ChatMessage], run: Run) -> Coroutine[Any, Any, ChatReply]: ...


def chat_handler(graph: Graph, *, context: Callable[[Run], Any] | None = None) -> ChatHandler:
    """Gives an async function of `messages` and `run`, to make an action of or to await in one.

    The graph's state must have `messages`. `context` gives the graph's runtime context for a run.
    """
    if not isinstance(graph, Pregel):
        raise TypeError(f"chat_handler got a {type(graph).__name__}. Pass builder.compile().")
    if "messages" not in graph.channels:
        raise TypeError('The graph\'s state has no "messages". Build it on MessagesState.')
    if graph.interrupt_before_nodes or graph.interrupt_after_nodes:
        raise TypeError(_BREAKPOINT)
    install()

    async def chat(messages: list[ChatMessage], run: Run) -> ChatReply:
        return {"text": await _turn(graph, messages, run, context(run) if context else None)}

    return chat


async def _turn(graph: Graph, messages: Sequence[Any], run: Run, context: Any) -> str:
    history = _history(await with_files(messages, run))
    thread = f"{run.context.get('user_id', '')}/{run.context.get('branch_id', run.id)}"
    config: RunnableConfig = {"configurable": {"thread_id": thread}}
    own = graph.checkpointer if isinstance(graph.checkpointer, BaseCheckpointSaver) else None
    reply = Reply(run)
    log = Log(run, reply, history, own)
    saver = TurnSaver(thread, log, reply, own)
    calls = Calls(run, reply, log, saver.redo)
    graph = graph.copy({"checkpointer": saver})

    async def run_graph(given: Any) -> list[Json]:
        calls.begin_round()
        questions: Json = {}
        token = CALLS.set(calls)
        try:
            # With "sync", a task's id is stored before the task begins, so it can name steps.
            async for update in graph.astream(
                given, config, context=context, stream_mode="updates", durability="sync"
            ):
                if isinstance(update, dict) and "__interrupt__" in update:
                    if not update["__interrupt__"]:
                        raise misuse(_BREAKPOINT)
                    questions.update((one.id, question_of(one)) for one in update["__interrupt__"])
        finally:
            CALLS.reset(token)
        await log.end_round(list(questions.values()))
        return list(questions.values())

    rounds = await log.load(saver.restore)
    given: Any = None
    if log.is_empty:
        await saver.take_state()
        given = {"messages": history}
    while questions := rounds.pop(0) if rounds else await run_graph(given):
        given = Command(resume={each["id"]: await ask(run, each) for each in questions})
    await saver.keep_state()
    values = (await graph.aget_state(config)).values
    last = convert_to_messages(values.get("messages", [])[-1:])
    return next((str(each.text) for each in last if isinstance(each, AIMessage)), "")


def _with_object_arguments(message: Any) -> Any:
    """LangChain takes only an object as a call's arguments, while a tool's input may be any."""
    for call in message.get("tool_calls") or () if isinstance(message, dict) else ():
        if not (arguments := call["function"]["arguments"]).lstrip().startswith("{"):
            call["function"]["arguments"] = f'{{"input":{arguments or "null"}}}'
    return message


def _history(messages: Sequence[Any]) -> list[BaseMessage]:
    try:
        history = convert_to_messages([_with_object_arguments(each) for each in messages])
    except (ValueError, KeyError) as error:
        message = "The messages are not in the chat completions form."
        raise AgentError(message, code="invalid_payload") from error
    for number, each in enumerate(history):
        each.id = f"{HISTORY}{number}"
    return history
