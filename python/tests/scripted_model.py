"""A chat model whose replies come from a function, word by word."""

import json
from collections.abc import Callable

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk, ChatResult


class ScriptedModel(BaseChatModel):
    #: Takes the prompt. Gives the text, and then each call as a name and its arguments.
    script: Callable

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **_):
        first, *rest = self._stream(messages)
        return ChatResult(generations=[sum(rest, first)])

    def _stream(self, messages, stop=None, run_manager=None, **_):
        asked = [call["id"] for each in messages for call in getattr(each, "tool_calls", ())]
        answered = [each.tool_call_id for each in messages if each.type == "tool"]
        assert asked == answered, "A provider refuses a call with no result."
        text, *calls = self.script(messages)
        pieces = [{"content": "", "additional_kwargs": {"reasoning_content": "Hm."}}]
        pieces += [{"content": word} for word in text.replace(" ", " \0").split("\0")]
        chunks = [
            {"name": name, "args": json.dumps(args), "id": f"c{len(messages)}-{at}", "index": at}
            for at, (name, args) in enumerate(calls)
        ]
        last = {
            "content": "",
            "tool_call_chunks": chunks,
            "usage_metadata": {"input_tokens": 10, "output_tokens": 2, "total_tokens": 12},
            "response_metadata": {"model_name": "scripted"},
        }
        for piece in [*pieces, last]:
            yield ChatGenerationChunk(message=AIMessageChunk(**piece))
