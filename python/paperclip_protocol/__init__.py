"""Turns typed Python functions into an agent for a Paperclip gateway."""

from ._action import Partial, paperclip_action
from ._agent import Agent
from ._chat import ChatMessage, ChatReply
from ._child_run import ChildRun
from ._errors import AgentError, ChildError
from ._file_hint import FileReference, file
from ._run import Run
from ._step import Step

__all__ = [
    "Agent",
    "AgentError",
    "ChatMessage",
    "ChatReply",
    "ChildError",
    "ChildRun",
    "FileReference",
    "Partial",
    "Run",
    "Step",
    "file",
    "paperclip_action",
]
