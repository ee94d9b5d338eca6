"""An `interrupt` as a question."""

import json
from typing import Any

from langgraph.types import Interrupt

from .._run import Run
from .._shapes import ANYTHING, Shape
from .._wire import Json
from ._reply import shown_json


def question_of(interrupt: Interrupt[Any]) -> Json:
    """Whoever answers sees the whole of the value."""
    value = shown_json(interrupt.value)
    if isinstance(value, dict) and isinstance(value.get("question"), str):
        lines = [value.pop("question"), *([_text(value)] if value else [])]
    else:
        lines = [_text(value)]
    schema = interrupt.response_schema or {}
    return {"id": interrupt.id, "text": "\n".join(lines), "schema": schema}


def ask(run: Run, question: Json, id: str | None = None) -> Any:
    return run.ask(question["text"], Shape(question["schema"], ANYTHING.convert), id=id)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
