import asyncio
import json
import operator
from datetime import date
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from scripted_model import ScriptedModel
from test_durable import data
from test_tools import every_way

from paperclip_protocol import paperclip_action
from paperclip_protocol.langgraph import chat_handler
from paperclip_protocol.testing import run_action

HELLO = [{"role": "user", "content": "Hello"}]


def chat(graph, messages=HELLO, durable=True, **options):
    action = paperclip_action("chat", durable=durable)(chat_handler(graph))
    return run_action(action, {"messages": messages}, **options)


def line(*nodes, state=MessagesState, **options):
    named = [(f"node{at}", node) for at, node in enumerate(nodes)]
    return StateGraph(state).add_sequence(named).add_edge(START, "node0").compile(**options)


def agent(script, tools, call=None):
    model = ScriptedModel(script=script)

    async def think(state):
        return {"messages": [await model.ainvoke(state["messages"])]}

    builder = StateGraph(MessagesState).add_node("think", think)
    builder.add_node("tools", call or ToolNode(tools)).add_conditional_edges(
        "think", tools_condition
    )
    return builder.add_edge(START, "think").add_edge("tools", "think").compile()


def calling(*calls, log=None):
    def script(messages):
        (log if log is not None else []).append("model")
        return ["Checking now.", *calls] if messages[-1].type == "human" else ["All done."]

    return script


def tools_of(outcome):
    calls = [part for part in outcome.parts if part["type"] == "tool"]
    return sorted(calls, key=lambda call: call["id"])


@every_way
def test_text_reasoning_tools_and_usage_are_shown_once_and_in_order(way):
    log = []

    @tool
    def find(order: int):
        """Finds an order."""
        log.append("find")
        return {"status": "shipped"}

    outcome = chat(agent(calling(("find", {"order": 7}), log=log), [find]), **way)
    assert data(outcome) == {"text": "All done."}
    call = {"id": "c1-0", "name": "find", "input": {"order": 7}, "output": {"status": "shipped"}}
    assert outcome.parts == [
        {"type": "reasoning", "text": "Hm."},
        {"type": "text", "text": "Checking now."},
        {"type": "tool", "status": "completed", **call},
        {"type": "reasoning", "text": "Hm."},
        {"type": "text", "text": "All done."},
    ]
    assert {"text": "Checking "} in [each["payload"] for each in outcome.events]
    assert outcome.usage == {"input_tokens": 20, "output_tokens": 4}
    assert log == ["model", "find", "model"]


@every_way
def test_each_tool_of_a_node_gets_its_own_answer_and_runs_once(way):
    log = []

    @tool
    def find():
        """Needs no approval."""
        log.append("find")
        return {"on": date(2030, 1, 2)}

    @tool
    def refund(order: int):
        """Needs one."""
        log.append(f"refund {order} {interrupt(f'Refund {order}?', response_schema=bool)}")

    @tool
    async def close():
        """Needs two."""
        log.append(f"close {interrupt('Close?')} {interrupt('Sure?')}")

    answers = {"Refund 1?": True, "Refund 2?": False, "Close?": "a", "Sure?": "b"}
    calls = [("find", {}), ("refund", {"order": 1}), ("refund", {"order": 2}), ("close", {})]
    graph = agent(calling(*calls), [find, refund, close])
    outcome = chat(graph, on_ask=lambda asked: answers.pop(asked["question"]), **way)
    assert data(outcome) == {"text": "All done."}
    assert sorted(log) == ["close a b", "find", "refund 1 True", "refund 2 False"]
    assert [call["status"] for call in tools_of(outcome)] == ["completed"] * 4


@every_way
@pytest.mark.parametrize("nested", [False, True])
def test_a_node_that_interrupts_repeats_no_call_and_no_earlier_node(way, nested):
    log, asked = [], []
    model = ScriptedModel(script=calling(log=log))

    def greet(state):
        return {"messages": [AIMessage("Hi. ")]}

    def confirm(state):
        text = "".join(chunk.text for chunk in model.stream("Plan"))
        first = interrupt({"question": "Go on?", "cost": 3})
        second = interrupt("Sure?", response_schema=bool)
        return {"messages": [AIMessage(text), ("ai", f" {first} {second}")]}

    def on_ask(question):
        asked.append((question["question"], question.get("schema")))
        return len(asked) == 1

    graph = line(greet, line(confirm) if nested else confirm)
    outcome = chat(graph, on_ask=on_ask, **way)
    assert data(outcome) == {"text": " True False"}
    assert outcome.text == "Hi. Checking now. True False"
    assert asked == [('Go on?\n{"cost": 3}', None), ("Sure?", {"type": "boolean"})]
    assert log == ["model"]


@every_way
def test_a_bad_call_goes_back_to_the_model(way):
    @tool
    def find(order: int):
        """Finds an order."""

    outcome = chat(agent(calling(("find", {"order": "x"}), ("lost", {})), [find]), **way)
    assert data(outcome) == {"text": "All done."}
    assert [(call["name"], call["status"]) for call in tools_of(outcome)] == [
        ("find", "failed"),
        ("lost", "failed"),
    ]


@every_way
def test_a_node_may_call_tools_itself_even_on_the_event_loop(way):
    @tool
    def find(order: int):
        """Finds an order."""
        return "shipped"

    async def call(state):
        first, second = state["messages"][-1].tool_calls
        results = {first["id"]: find.invoke(first["args"]), second["id"]: "noon"}
        return {"messages": [ToolMessage(text, tool_call_id=id) for id, text in results.items()]}

    outcome = chat(agent(calling(("find", {"order": 7}), ("time", {})), [], call), **way)
    shown = [(call["id"], call["output"]) for call in tools_of(outcome)]
    assert shown == [("c1-0", "shipped"), ("c1-1", "noon")]


@every_way
def test_a_graph_in_a_tool_is_counted_and_may_ask_but_is_not_shown(way):
    log = []
    model = ScriptedModel(script=lambda _: log.append("inner") or ["Private."])
    inner = line(
        lambda state: {"messages": [model.invoke("Plan")]},
        lambda state: {"messages": [AIMessage(interrupt("Which?"))]},
    )

    @tool
    def delegate():
        """Asks another graph."""
        return inner.invoke({"messages": []})["messages"][-1].content

    outcome = chat(agent(calling(("delegate", {})), [delegate]), on_ask=lambda _: "Blue", **way)
    assert (outcome.text, log) == ("Checking now.All done.", ["inner"])
    assert [call["output"] for call in tools_of(outcome)] == ["Blue"]
    assert outcome.usage["input_tokens"] == 30


@every_way
def test_graphs_in_two_tools_each_ask_twice_and_repeat_no_node(way):
    log = []

    def confirm(state):
        name = state["messages"][0].content
        first = interrupt(f"{name}?")
        return {"messages": [AIMessage(f"{first} {interrupt(f'{name}!', response_schema=bool)}")]}

    inner = line(lambda state: log.append(state["messages"][0].content), confirm)

    @tool
    async def delegate(name: str):
        """Asks another graph."""
        return (await inner.ainvoke({"messages": [name]}))["messages"][-1].content

    def on_ask(asked):
        assert ("schema" in asked) == asked["question"].endswith("!")
        return answers.pop(asked["question"])

    answers = {"a?": "red", "a!": True, "b?": "blue", "b!": False}
    graph = agent(calling(("delegate", {"name": "a"}), ("delegate", {"name": "b"})), [delegate])
    outcome = chat(graph, on_ask=on_ask, **way)
    assert [call["output"] for call in tools_of(outcome)] == ["red True", "blue False"]
    assert sorted(log) == ["a", "b"]


@every_way
def test_a_graph_in_a_tool_may_send_its_parent_a_command(way):
    log = []

    def hand_over(state):
        log.append("inner")
        result = ToolMessage("Handed over.", tool_call_id="c1-0")
        return Command(graph=Command.PARENT, update={"messages": [result]})

    @tool
    def delegate():
        """Runs another graph."""
        line(hand_over).invoke({"messages": []})

    outcome = chat(agent(calling(("delegate", {})), [delegate]), **way)
    assert (data(outcome), log) == ({"text": "All done."}, ["inner"])
    assert [call["output"] for call in tools_of(outcome)] == ["Handed over."]


def test_a_model_tagged_nostream_is_not_shown():
    model = ScriptedModel(script=calling()).with_config(tags=["nostream"])
    outcome = chat(line(lambda state: {"messages": [("ai", model.invoke("Route").text[:5])]}))
    assert (outcome.text, outcome.usage["input_tokens"]) == ("Check", 10)


@every_way
def test_a_checkpointer_keeps_a_branch_s_state_but_not_its_messages(way):
    class State(MessagesState):
        turns: Annotated[int, operator.add]

    def count(state):
        return {"turns": 1, "messages": [("ai", f"{state['turns']} {len(state['messages'])}")]}

    graph = line(count, state=State, checkpointer=InMemorySaver())
    longer = [*HELLO, {"role": "assistant", "content": "0 1"}, *HELLO]

    def reply(messages, **context):
        return data(chat(graph, messages, context=context, **way))["text"]

    assert reply(HELLO, user_id="ann", branch_id="a") == "0 1"
    assert reply(longer, user_id="ann", branch_id="a") == "1 3"
    assert reply(longer, user_id="ann", branch_id="b") == "0 3"
    assert reply(longer, user_id="bob", branch_id="a") == "0 3"


def test_steps_hold_no_history_and_grow_in_line_with_the_calls():
    @tool
    def read():
        """Reads a page."""
        return "x" * 2000

    def stored(calls, words="Hello"):
        def script(messages):
            return ["Done."] if len(messages) > 2 * calls else ["", ("read", {})]

        graph = agent(script, [read]).with_config(recursion_limit=100)
        outcome = chat(graph, [{"role": "user", "content": words}])
        assert len(tools_of(outcome)) == calls
        return len(json.dumps(outcome.steps))

    few = stored(5)
    assert stored(20) < 4.2 * few
    assert stored(5, "y" * 100_000) < 1.1 * few


@pytest.mark.parametrize("durable", [False, True])
def test_a_cancel_stops_a_tool(durable):
    @tool
    async def wait():
        """Never ends."""
        await asyncio.Event().wait()

    graph = agent(calling(("wait", {})), [wait])
    outcome = chat(graph, durable=durable, cancel_when=lambda it: it["event"] == "paperclip_tool")
    assert outcome.response["metadata"]["code"] == "cancelled"


def test_a_graph_that_cannot_hold_a_chat_is_refused():
    with pytest.raises(TypeError, match=r"Pass builder.compile\(\)"):
        chat_handler(StateGraph(MessagesState))
    with pytest.raises(TypeError, match='no "messages"'):
        chat_handler(line(lambda state: state, state=dict))
    with pytest.raises(TypeError, match=r"Use interrupt\(\)"):
        chat_handler(line(lambda state: state, interrupt_before=["node0"]))
