"""Serves a compiled LangGraph graph as a chat action. It needs the extra `langgraph`."""

from importlib.util import find_spec

if not find_spec("langgraph"):
    raise ImportError(
        "paperclip_protocol.langgraph needs LangGraph. Install this package with its extra, as in "
        'pip install "./node_modules/paperclip-protocol/python[langgraph]".'
    )

from ._handler import chat_handler  # noqa: E402

__all__ = ["chat_handler"]
