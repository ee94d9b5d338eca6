"""Takes the gateway's messages from any transport, and keeps the attempts that they concern."""

import threading
import uuid
from typing import Any

from ._action import Action
from ._attempt import Attempt
from ._connection import Connection, OneReply
from ._errors import AgentError, nearest_hint, report
from ._memory import EndedStreams, RecentKeys
from ._questions import answered, closed
from ._request import ADDRESS, REQUEST, STORED, TO_CONNECTION, Address, Request, read
from ._scope import check_token, created_at_of, unverified_claims
from ._unsent import Limits
from ._wire import (
    GRACE_S,
    MAX_JSON_DEPTH,
    MIB,
    Json,
    clip,
    encode,
    is_too_deep,
    timestamp,
    version_of,
)

#: A token lives 15 minutes, and a gateway may sign one for a while after its attempt has ended.
_TOKEN_MEMORY_S = 15 * 60 + 2 * GRACE_S
#: A gateway adds its own context to a request that may already be at its limit.
_CONTEXT_ALLOWANCE_BYTES = 64 * 1024


class Dispatcher:
    def __init__(
        self, contract: Json, actions: dict[str, Action], secret: str | None, limits: Limits
    ) -> None:
        self.max_request_bytes = limits.max_message_bytes + _CONTEXT_ALLOWANCE_BYTES
        self.version: str = contract["version"]
        #: While set, new work is refused and all else is served.
        self.closing = False
        #: The keys of interrupted attempts whose gateway has yet to learn of that.
        self.unreported: set[str] = set()
        self._contract, self._actions = contract, actions
        self._secret, self._limits = secret, limits
        self.lock = threading.RLock()
        self._live: dict[str, Attempt] = {}
        #: The live attempts that are durable, by the `connection_id` of their newest request.
        self._durable: dict[str, Attempt] = {}
        self._process_id = str(uuid.uuid4())
        keep_s = _TOKEN_MEMORY_S if secret else 0
        self._ended, self._cancelled_early = RecentKeys(50_000, keep_s), RecentKeys(10_000, keep_s)
        # Kept apart, so that endings which a gateway has had cannot evict one that it has not.
        self._sent = EndedStreams(32 * MIB, self.lock)
        self._unsent = EndedStreams(256 * MIB, self.lock)

    def receive(self, message: Any, connection: Connection) -> None:
        """Answers through `connection`. Raises `AgentError` to refuse anything but a request."""
        if not isinstance(message, dict) or not isinstance(message.get("payload"), dict):
            error = 'Send one envelope: an object with "version", "type" and "payload".'
            raise AgentError(error, code="invalid_request")
        version, kind, payload = version_of(message), message.get("type"), message["payload"]
        if version == "1.0" and kind == "request":
            payload = _addressed(payload)
            connection = OneReply(connection, self.version)
        try:
            # An input has a check of its own, which names the place. Records have had theirs.
            if is_too_deep({**message, "payload": {**payload, "input": None, "records": None}}):
                error = f"The message is nested past {MAX_JSON_DEPTH} levels. Flatten it."
                raise AgentError(error, code="invalid_request")
            if not version:
                sent = clip(repr(message.get("version")), 40)
                error = f"This agent speaks versions 1.0 and 1.2. It was sent {sent}."
                raise AgentError(error, code="unsupported_version")
            with self.lock:
                self._route(version, kind, payload, connection)
        except AgentError as refusal:
            if kind != "request":
                raise
            self.reject(payload, refusal, connection)

    def reject(self, payload: Json, refusal: AgentError, connection: Connection) -> None:
        """Answers a request, however malformed, with a `rejected` handshake."""
        connection.end(self._handshake(payload, refusal.failure))

    def too_large(self) -> AgentError:
        limit = self._limits.max_message_bytes
        error = f"The message is larger than the agent's max_message_bytes ({limit})."
        return AgentError(f"{error} Send less, or raise that limit.", code="too_large")

    @property
    def has_durable_actions(self) -> bool:
        return any(action.durable for action in self._actions.values())

    @property
    def has_durable_attempts(self) -> bool:
        return bool(self._durable)

    def close(self) -> None:
        """Refuses new work, and has each durable run park when its running steps have ended."""
        with self.lock:
            self.closing = True
            for attempt in list(self._durable.values()):
                if attempt.durable:
                    attempt.durable.stop()

    def abandon_all(self, reason: str, spare_durable: bool = False) -> None:
        """A durable attempt parks or is interrupted, since a failure would end its run."""
        with self.lock:
            for attempt in list(self._live.values()):
                if not attempt.durable:
                    attempt.abandon(reason)
                elif not spare_durable and not attempt.park_now():
                    attempt.interrupt(reason)

    def is_idle(self) -> bool:
        """Whether no attempt is under way, and no ending waits for a gateway to fetch it."""
        with self.lock:
            return not self._live and all(stream.delivered for stream in self._unsent)

    def interrupt_all(self, reason: str) -> None:
        with self.lock:
            for key, attempt in list(self._live.items()):
                if not attempt.park_now() and attempt.interrupt(reason):
                    self.unreported.add(key)

    def _mark_fetched(self, address: Address) -> None:
        self.unreported.discard(address.key)
        if stream := self._unsent.get(address):
            stream.delivered = True

    def _live_of(self, address: Address) -> Attempt | None:
        live = self._live.get(address.key)
        return live if live and address.is_of_run(live.request.created_at) else None

    def _route(self, version: str, kind: Any, payload: Json, connection: Connection) -> None:
        if kind == "request":
            request = read(REQUEST, {"agent_id": self._contract["agent_id"], **payload})
            token = request.context.get("scope_token")
            self._authorize(token, request)
            request.created_at = created_at_of(token)
            if request.resume_after is None:
                return self._start(request, connection)
            return self._resume(request, request.resume_after, connection)
        if version == "1.2" and kind == "describe":
            contract = {**self._contract, "resumable": self._resumes(connection)}
            return connection.reply(encode("contract", contract))
        if version == "1.2" and kind in ("cancel", "answer", "question_closed"):
            self._deliver(kind, payload)
            return connection.reply(b"")
        if version == "1.2" and kind in ("steps", "stored", "park"):
            self._deliver_durable(kind, payload)
            return connection.reply(b"")
        kinds = "request, cancel, answer, question_closed, steps, stored, park and describe"
        takes = kinds if version == "1.2" else "only request"
        error = f"In version {version} an agent takes {takes}, not {clip(repr(kind), 40)}."
        raise AgentError(error, code="invalid_request")

    def _resumes(self, connection: Connection) -> bool:
        return connection.replaceable and bool(self._contract["resumable"])

    def _authorize(self, token: Any, address: Address) -> None:
        if self._secret:
            check_token(token, self._secret, address.scope)

    def _start(self, request: Request, connection: Connection) -> None:
        live = self._live.get(request.key)
        if live and request.supersedes(live.request):
            # The earlier run was deleted, and its cancel is late or lost.
            live.interrupt("The run was deleted.")
            self._retire(live)
            live = None
        # On a shared connection, a refusal of the repeat would read as the end of the original.
        if live and connection.shared and not live.stream.ended:
            return
        if live or request in self._ended:
            error = f"This agent has already had {_name(request)}. Use a new paperclip_id."
            raise AgentError(error, code="conflict")
        self._sent.remove(request.key)
        self._unsent.remove(request.key)
        try:
            if request in self._cancelled_early:
                raise AgentError("The run was cancelled before it began.", code="cancelled")
            if self.closing:
                message = "The agent is stopping, and takes no new work. Try again."
                raise AgentError(message, code="overloaded", retryable=True)
            action = self._actions.get(request.action)
            if not action:
                hint = nearest_hint(request.action, self._actions)
                error = f'This agent has no action "{clip(request.action)}"{hint}.'
                raise AgentError(error, code="tool_unavailable")
            if action.durable != bool(request.durable):
                raise _mismatch(action)
            arguments = action.arguments(request.input)
        except Exception as error:
            # The gateway may send a durable attempt again, under the same number.
            if not request.durable and getattr(error, "code", None) != "durable_mismatch":
                self._ended.add(request)
            failure = report(error, request.paperclip_id, request.action)
            return connection.end(self._handshake(request.scope, failure))
        resumable = self._resumes(connection)
        attempt = Attempt(
            request, action, connection, resumable, self._limits, self.lock, self._retire
        )
        self._live[request.key] = attempt
        if attempt.durable:
            self._durable[attempt.durable.connection_id] = attempt
            connection.on_silence = attempt.durable.stop_if_unheard
        attempt.start(self._acceptance(request), arguments)

    def _retire(self, attempt: Attempt) -> None:
        key, stream = attempt.request.key, attempt.stream
        with self.lock:
            # Its thread may get here after a later run has taken its place.
            if self._live.get(key) is not attempt:
                return
            del self._live[key]
            if attempt.durable:
                self._durable.pop(attempt.durable.connection_id, None)
            self._ended.add(attempt.request)
            if stream.resumable and not attempt.abandoned:
                # A gateway hangs up before it cancels, and is not waiting for that ending.
                kept = self._sent if stream.delivered or attempt.cancelled else self._unsent
                kept.add(key, stream)

    def _resume(self, request: Request, after: int, connection: Connection) -> None:
        live = self._live_of(request)
        stream = live.stream if live else self._sent.get(request) or self._unsent.get(request)
        self._mark_fetched(request)
        handshake = self._acceptance(request)
        if stream and stream.resume(connection, handshake, after, request.epoch):
            if live:
                live.context = {**live.context, **request.context}
            if live and live.durable and request.durable:
                self._durable.pop(live.durable.connection_id, None)
                live.durable.connection_id = request.durable.connection_id
                self._durable[request.durable.connection_id] = live
                connection.on_silence = live.durable.stop_if_unheard
                live.durable.log.acknowledge(after)
            return
        if live:
            live.abandon("The gateway lost its connection, and the run could not be resumed.")
        else:
            # The first request may yet arrive, and by then the gateway has given the attempt up.
            self._cancelled_early.add(request)
        error = f"This process cannot resume {_name(request)} after event {after}."
        raise AgentError(error, code="unknown_run")

    def _deliver(self, kind: str, payload: Json) -> None:
        address = read(ADDRESS, payload)
        address.created_at = created_at_of(payload.get("scope_token"))
        live = self._live_of(address)
        self._authorize(payload.get("scope_token"), live.request if live else address)
        if kind == "cancel":
            self._mark_fetched(address)
        if live and kind == "cancel":
            reason = payload.get("reason")
            given = isinstance(reason, str) and clip(reason)
            live.abort(given or "The run was cancelled.")
        elif live and kind == "answer":
            answer = answered(payload.get("value"), payload.get("user_id"))
            live.questions.hear(payload.get("question_id"), answer)
        elif live:
            live.questions.hear(payload.get("question_id"), closed(payload.get("reason")))
        elif address not in self._ended:
            if kind == "cancel":
                self._cancelled_early.add(address)
            raise AgentError(f"This process does not know {_name(address)}.", code="unknown_run")

    def _deliver_durable(self, kind: str, payload: Json) -> None:
        """These carry no token: the `connection_id` of a request that had one is their proof."""
        if kind == "stored":
            stored = read(STORED, payload)
            if stored.process_id not in (None, self._process_id):
                raise AgentError("These acks are for another process.", code="unknown_run")
            for ack in stored.acks:
                if (live := self._durable.get(ack.connection_id)) and live.durable:
                    live.durable.log.acknowledge(ack.seq)
            return
        message = read(TO_CONNECTION, payload)
        live = self._durable.get(message.connection_id)
        if not live or not live.durable:
            raise AgentError("This process has no such connection.", code="unknown_run")
        if kind == "steps":
            live.load(message.after, message.records)
        else:
            live.durable.stop()

    def _acceptance(self, request: Request) -> bytes:
        more = {"process_id": self._process_id} if request.durable else {}
        return self._handshake(request.scope, None, **more)

    def _handshake(self, to: Json, failure: Json | None, **more: str) -> bytes:
        """`to` may be any request's payload, however malformed."""
        paperclip_id, attempt = to.get("paperclip_id"), to.get("attempt")
        handshake = {
            "paperclip_id": clip(paperclip_id) if isinstance(paperclip_id, str) else "",
            "status": "rejected" if failure else "accepted",
            "timestamp": timestamp(),
            "version": "v1.2",
            "attempt": attempt if type(attempt) is int and attempt > 0 else 1,
            "agent_version": self.version,
            **more,
        }
        return encode("handshake", {**handshake, "failure": failure} if failure else handshake)


def _name(address: Address) -> str:
    return f"attempt {address.attempt} of {address.paperclip_id}"


def _mismatch(action: Action) -> AgentError:
    message = (
        f'"{action.name}" is durable, and the request has no steps. Call it with version 1.2, '
        "through a gateway that has durable runs and this agent's present contract."
        if action.durable
        else f'"{action.name}" is not durable. Read the agent\'s contract again.'
    )
    return AgentError(message, code="durable_mismatch", retryable=True)


def _addressed(payload: Json) -> Json:
    """A 1.0 request names no attempt. A gateway's token does, and is checked later."""
    context = payload.get("context")
    claims = unverified_claims(context.get("scope_token") if isinstance(context, dict) else None)
    return {
        **{
            key: payload[key]
            for key in ("agent_id", "action", "input", "context")
            if key in payload
        },
        **{key: claims[key] for key in ("paperclip_id", "attempt") if key in claims},
    }
