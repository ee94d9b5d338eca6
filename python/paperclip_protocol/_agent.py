"""A set of actions, ready to serve."""

import asyncio
import hashlib
import os
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from . import _asgi, _stdio
from ._action import Action
from ._dispatcher import Dispatcher
from ._folder import find_actions
from ._unsent import Limits
from ._wire import MAX_JOURNAL_BYTES, MIB, Json, encode

_UNSET: Any = object()
#: A gateway tries to reattach within a second of a break, and learns then that the work stopped.
_FAREWELL_S = 2.0
_POLL_S = 0.01


class Agent:
    """An ASGI app that speaks versions 1.0 and 1.2 on every path. It can also serve stdio.

    `actions` is a list of functions with `@paperclip_action`, or a folder or file that has them.
    """

    def __init__(
        self,
        actions: Iterable[Callable[..., Any]] | str | os.PathLike[str],
        *,
        agent_id: str = "python",
        version: str | None = None,
        description: str | None = None,
        scope_secret: str | None = _UNSET,
        resumable: bool = True,
        max_message_bytes: int = 10 * MIB,
        max_unsent_bytes: int = MAX_JOURNAL_BYTES,
        park_after_ms: float = 1000,
    ) -> None:
        if not park_after_ms >= 0:
            raise ValueError("park_after_ms must be a number of milliseconds, from 0.")
        if not (max_message_bytes >= 1 and max_unsent_bytes >= 1):
            raise ValueError("max_message_bytes and max_unsent_bytes must be at least 1.")
        if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,127}", agent_id):
            raise ValueError(f'The agent_id "{agent_id}" must match [a-z0-9][a-z0-9_-]*.')
        # An unset variable must not quietly turn the check off.
        if not scope_secret:
            raise ValueError("scope_secret is empty. Set it, or leave the argument out.")
        if isinstance(actions, (str, os.PathLike)):
            actions = find_actions(Path(actions).resolve())
        named: dict[str, Action] = {}
        for action in map(Action, actions):
            first = named.setdefault(action.name, action)
            if first is not action:
                both = (f"{a.function.__module__}.{a.function.__name__}" for a in (first, action))
                raise ValueError(f'{" and ".join(both)} are both "{action.name}". Rename one.')
        contracts = {name: action.contract for name, action in named.items()}
        # A new version is what makes a gateway ask for the contract again.
        digest = hashlib.sha256(encode("contract", contracts)).hexdigest()[:8]
        self.contract: Json = {
            "agent_id": agent_id,
            "version": version or f"0.0.0+{digest}",
            **({"description": description} if description else {}),
            "resumable": resumable,
            "actions": contracts,
        }
        secret = None if scope_secret is _UNSET else scope_secret
        limits = Limits(max_message_bytes, max_unsent_bytes, park_after_ms)
        self._dispatcher = Dispatcher(self.contract, named, secret, limits)

    async def __call__(
        self, scope: _asgi.Message, receive: _asgi.Receive, send: _asgi.Send
    ) -> None:
        await _asgi.serve(self._dispatcher, scope, receive, send)

    async def close(self, *, grace_ms: float = 0) -> None:
        """Takes no new work, gives the runs under way `grace_ms` to finish, and aborts the rest.

        A durable run finishes only the steps that are running, and parks to go on elsewhere.
        Await it while the server still listens, so that answers and cancels can arrive.
        """
        if not grace_ms >= 0:
            raise ValueError("grace_ms must be a number of milliseconds, from 0.")
        dispatcher = self._dispatcher
        dispatcher.close()
        await _until(dispatcher.is_idle, grace_ms / 1000)
        dispatcher.interrupt_all("The agent is stopping.")
        await _until(lambda: not dispatcher.unreported, _FAREWELL_S)
        dispatcher.unreported.clear()

    def serve_stdio(self) -> None:
        """Serves the gateway that started this process. When stdin closes, the process exits."""
        _stdio.serve(self._dispatcher)


async def _until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_S)
