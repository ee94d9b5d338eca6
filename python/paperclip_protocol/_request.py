"""The messages that an agent reads. Fields that it does not know are ignored."""

from dataclasses import dataclass, field
from typing import Any

from ._errors import AgentError, Misfit
from ._hints import shape_of
from ._shapes import Shape
from ._wire import Json, new_id


@dataclass(kw_only=True)
class Address:
    paperclip_id: str
    attempt: int = 1
    #: When the gateway created the run, if its token says.
    created_at: float | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if not 0 < len(self.paperclip_id) <= 128:
            raise Misfit.at("/paperclip_id", "must have from 1 to 128 characters")
        if self.attempt < 1:
            raise Misfit.at("/attempt", "must be at least 1")

    @property
    def key(self) -> str:
        return f"{self.paperclip_id}/{self.attempt}"

    def is_of_run(self, created_at: float | None) -> bool:
        """False for a message about another run that has had the same id."""
        return created_at is None or self.created_at in (None, created_at)

    def supersedes(self, other: "Address") -> bool:
        """Whether this is a later run with the same id."""
        if self.created_at is None or other.created_at is None:
            return False
        return self.created_at > other.created_at

    @property
    def scope(self) -> Json:
        """What a token for this message must name."""
        return {"paperclip_id": self.paperclip_id, "attempt": self.attempt}


@dataclass(kw_only=True)
class DurableRequest:
    connection_id: str
    records: int
    key_seed: str
    now: int


@dataclass(kw_only=True)
class Request(Address):
    paperclip_id: str = field(default_factory=new_id)
    agent_id: str
    action: str
    input: Json = field(default_factory=dict)
    context: Json = field(default_factory=dict)
    resume_after: int | None = None
    epoch: int = 0
    durable: DurableRequest | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("resume_after", "epoch"):
            if (getattr(self, name) or 0) < 0:
                raise Misfit.at(f"/{name}", "must be at least 0")

    @property
    def scope(self) -> Json:
        return {**super().scope, "agent_id": self.agent_id, "action": self.action}


@dataclass
class _Ack:
    connection_id: str
    seq: int


@dataclass
class _Stored:
    acks: list[_Ack]
    process_id: str | None = None


@dataclass
class _ToConnection:
    """A `park`, or a page of `steps`."""

    connection_id: str
    after: int = 0
    records: list[Json] = field(default_factory=list)


ADDRESS, REQUEST = shape_of(Address, "in"), shape_of(Request, "in")
STORED, TO_CONNECTION = shape_of(_Stored, "in"), shape_of(_ToConnection, "in")


def read(shape: Shape, payload: Json) -> Any:
    try:
        return shape.convert(payload, "")
    except Misfit as misfit:
        message = f"{misfit.describe('payload')}."
        raise AgentError(message, code="invalid_request", details=misfit.details) from None
