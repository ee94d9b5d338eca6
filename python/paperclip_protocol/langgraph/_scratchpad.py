"""Gives one tool call its own answers.

LangGraph hands a node's answers to its interrupts in order. With two tools in one node, and one of
them finished, the other would get an approval that was not meant for it.
"""

import dataclasses
import itertools
from typing import Any

from langchain_core.runnables import RunnableConfig

from .._tool import digest

_SCRATCHPAD, _SEND = "__pregel_scratchpad", "__pregel_send"


class Scratchpad:
    """Without `answers`, or outside a node, it leaves interrupts to the graph."""

    def __init__(self, config: RunnableConfig, name: str, answers: list[Any] | None) -> None:
        self.config = config
        self._asked, self._answered = 0, len(answers or ())
        given = config.get("configurable", {})
        if answers is None or _SCRATCHPAD not in given:
            return
        own = dataclasses.replace(
            given[_SCRATCHPAD],
            resume=list(answers),
            interrupt_counter=self._count,
            get_null_resume=lambda consume=False: None,
            # A graph that the tool runs finds its checkpoints by this number.
            subgraph_counter=itertools.count(int(digest(name)[:12], 16)).__next__,
        )

        def send(writes: Any) -> None:
            given[_SEND]([write for write in writes if write[0] != "__resume__"])

        self.config = {**config, "configurable": {**given, _SCRATCHPAD: own, _SEND: send}}

    @property
    def is_unanswered(self) -> bool:
        return self._asked > self._answered

    def _count(self) -> int:
        self._asked += 1
        return self._asked - 1
