"""What the agent takes and gives. The gateway holds it, and its callers, to these types."""

from dataclasses import dataclass


@dataclass
class GreetInput:
    name: str


@dataclass
class GreetOutput:
    greeting: str
