"""Calls to other agents, through the gateway that holds the attempt."""

import random
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import urlsplit

from ._errors import AgentError, ChildError, log
from ._wire import GRACE_S, Json, decode, encode, new_id

#: Several of the gateway's heartbeats.
_SILENCE_S = 60


def call_child(request: Json, parent_context: Callable[[], Json], over: Callable[[], bool]) -> Json:
    """Every try carries one id, so a gateway that has the child already joins it."""
    callee = f"{request['agent_id']}/{request['action']}"
    body = encode("request", {**request, "paperclip_id": new_id()})
    deadline, delay = time.monotonic() + GRACE_S, 0.1
    while not over():
        # A gateway that reattaches brings its own address and a fresh token.
        context = parent_context()
        if not all(isinstance(context.get(key), str) for key in ("gateway_url", "scope_token")):
            message = "The request named no gateway to call through. Set its server.internal_url."
            raise ChildError(callee, AgentError(message, code="invalid_request").failure)
        url = urlsplit(context["gateway_url"])
        connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
        try:
            with closing(connect(url.netloc, timeout=_SILENCE_S)) as connection:
                connection.request("POST", url.path, body, _headers(context))
                with connection.getresponse() as response:
                    if response.status != 200:
                        raise _refusal(callee, response)
                    try:
                        return _follow(callee, response)
                    finally:
                        deadline = time.monotonic() + GRACE_S
        except (OSError, HTTPException, ValueError) as error:
            if time.monotonic() > deadline:
                message = "The gateway could not be reached."
                failure = AgentError(message, code="network_error", retryable=True).failure
                raise ChildError(callee, failure) from error
            if delay == 0.1:
                log.warning("The call to %s will be tried again: %s", callee, error)
        time.sleep(delay * random.uniform(1, 1.25))
        delay = min(delay * 2, 2)
    raise ChildError(callee, {"code": "cancelled", "error": "The parent run has ended."})


def _headers(context: Json) -> dict[str, str]:
    return {
        "Content-Type": "application/json",
        "Accept": "text/event-stream",
        "Authorization": f"Bearer {context['scope_token']}",
        **({"traceparent": context["traceparent"]} if "traceparent" in context else {}),
    }


def _refusal(callee: str, response: HTTPResponse) -> Exception:
    if response.status >= 500:
        return ConnectionError(f"the gateway answered {response.status}")
    try:
        return ChildError(callee, decode(response.read())["payload"]["metadata"])
    except (ValueError, LookupError, TypeError):
        message = f"The gateway's address answered {response.status}. Check server.internal_url."
        return ChildError(callee, AgentError(message, code="network_error").failure)


def _follow(callee: str, response: HTTPResponse) -> Json:
    for line in response:
        message = decode(line[5:])["payload"] if line.startswith(b"data:") else {}
        event, payload = message.get("event"), message.get("payload", {})
        if event == "completed":
            return dict(payload)
        if event == "failed":
            raise ChildError(callee, payload)
        if event == "cancelled":
            reason = payload.get("reason") or "The run was cancelled."
            raise ChildError(callee, AgentError(reason, code="cancelled", retryable=True).failure)
    raise ConnectionError("the gateway's stream ended early")
