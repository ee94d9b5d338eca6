"""Turns typed Python functions into an agent for a Paperclip gateway."""

from ._action import Partial, paperclip_action
from ._agent import Agent
from ._errors import AgentError, ChildError
from ._run import Run

__all__ = ["Agent", "AgentError", "ChildError", "Partial", "Run", "paperclip_action"]
