"""Scope tokens: the gateway's HS256 proof that a message is its own."""

import base64
import hmac
import time
from typing import Any

from ._errors import AgentError
from ._wire import Json, decode


def check_token(token: Any, secret: str, scope: Json) -> None:
    """Raises unless `token` grants every claim of `scope`. Never quotes the token."""
    problem = _problem(token, secret, scope)
    if problem:
        raise AgentError(f"The scope token {problem}", code="unauthorized")


def unverified_claims(token: Any) -> Json:
    return _part(token, 1) if isinstance(token, str) else {}


def created_at_of(token: Any) -> float | None:
    """When the token's run was created, unverified."""
    created_at = unverified_claims(token).get("created_at")
    return created_at if isinstance(created_at, (int, float)) else None


def _problem(token: Any, secret: str, scope: Json) -> str | None:
    if not isinstance(token, str):
        return "is missing. Call this agent through its gateway."
    signed, _, given = token.encode(errors="replace").rpartition(b".")
    signature = base64.urlsafe_b64encode(hmac.digest(secret.encode(), signed, "sha256"))
    if not hmac.compare_digest(given, signature.rstrip(b"=")) or (
        _part(token, 0).get("alg") != "HS256"
    ):
        return "is not signed with this agent's scope_secret. Give the gateway the same one."
    claims = _part(token, 1)
    if not isinstance(claims.get("exp"), (int, float)) or claims["exp"] <= time.time():
        return "has expired. Check the agent's clock and the gateway's."
    return next((f"is for another {key}." for key in scope if claims.get(key) != scope[key]), None)


def _part(token: str, index: int) -> Json:
    try:
        part = decode(base64.urlsafe_b64decode(token.split(".")[index] + "=="))
    except (ValueError, IndexError):
        return {}
    return part if isinstance(part, dict) else {}
