"""Failures, and how much of them callers may see."""

import difflib
import logging
from collections.abc import Iterable
from typing import Literal, TypedDict

from ._wire import Json, clip

log = logging.getLogger("paperclip_protocol")

MAX_DETAILS = 20


class Detail(TypedDict):
    path: str
    message: str


class _Strategy(TypedDict):
    type: Literal["none", "exponential_backoff"]


class RetryStrategy(_Strategy, total=False):
    max_attempts: int
    base_delay_ms: float


class AgentError(Exception):
    """A failure whose message is meant for callers. They see nothing of any other exception."""

    def __init__(
        self,
        message: str,
        *,
        code: str = "agent_error",
        retry_strategy: RetryStrategy | None = None,
        retryable: bool | None = None,
        details: list[Detail] | None = None,
    ) -> None:
        super().__init__(message)
        strategy: Json = dict(retry_strategy or {"type": "none"})
        retries = strategy.get("type") == "exponential_backoff"
        self.code = code
        self.failure: Json = {
            "code": code,
            "error": str(message),
            "retryable": retries if retryable is None else retryable,
            "retry_strategy": strategy,
            **({"details": details} if details else {}),
        }


class ChildError(Exception):
    """What `run.call` raises: the child's own failure."""

    def __init__(self, callee: str, failure: Json) -> None:
        super().__init__(failure.get("error", "The child run failed."))
        self.callee = callee
        self.code: str = failure.get("code", "agent_error")
        self.failure = failure


class Misfit(Exception):
    """A value that breaks its type hint."""

    def __init__(self, details: list[Detail]) -> None:
        self.details = details[:MAX_DETAILS]

    @classmethod
    def at(cls, path: str, message: str) -> "Misfit":
        return cls([{"path": path, "message": message}])

    def describe(self, subject: str) -> str:
        shown = [f"{subject}{clip(each['path'])} {each['message']}" for each in self.details[:3]]
        more = len(self.details) - len(shown)
        return "; ".join(shown) + (f"; and {more} more" if more else "")


def misuse(message: str) -> AgentError:
    """For a handler that uses its run in a way that the protocol does not allow."""
    return AgentError(message, code="invalid_execution_flow")


def report(error: BaseException, paperclip_id: str, action: str) -> Json:
    """The failure that callers get for `error`. The rest goes to the log, under the run's id."""
    if not isinstance(error, AgentError) or error.__cause__:
        log.error('Run %s of "%s" failed:', paperclip_id, action, exc_info=error)
    if isinstance(error, AgentError):
        return error.failure
    if isinstance(error, ChildError):
        retryable = bool(error.failure.get("retryable"))
        return AgentError(_describe_child(error), retryable=retryable).failure
    return AgentError(f"The agent failed. Its log has the cause, under {paperclip_id}.").failure


def report_tool(error: BaseException, paperclip_id: str, tool: str) -> str:
    """Logs what a tool has raised, and gives the message that callers may see."""
    if not isinstance(error, AgentError) or error.__cause__:
        log.error('The tool "%s" of run %s failed:', tool, paperclip_id, exc_info=error)
    if isinstance(error, AgentError):
        return str(error)
    if isinstance(error, ChildError):
        return _describe_child(error)
    return f"The tool failed. The agent's log has the cause, under {paperclip_id}."


def _describe_child(error: ChildError) -> str:
    return f"The call to {error.callee} failed ({error.code}): {error}"


def nearest_hint(name: str, names: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(clip(name), list(names), n=1)
    return f' (did you mean "{nearest[0]}"?)' if nearest else ""
