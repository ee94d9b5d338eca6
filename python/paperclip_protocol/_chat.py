"""The messages of a conversation, in the chat completions form."""

from typing import Annotated, Literal, TypedDict

from ._file_hint import FileReference
from ._shapes import Prefix


class TextPart(TypedDict):
    type: Literal["text"]
    text: str


class Image(TypedDict):
    # Inline only: given an address, the agent or its provider would fetch whatever a caller named.
    url: Annotated[str, Prefix("data:image/")]


class DetailedImage(Image, total=False):
    detail: str


class ImagePart(TypedDict):
    type: Literal["image_url"]
    image_url: DetailedImage


class FilePart(TypedDict):
    type: Literal["file"]
    file: FileReference


class UserMessage(TypedDict):
    role: Literal["user"]
    content: str | list[TextPart | ImagePart | FilePart]


class Function(TypedDict):
    name: str
    #: JSON text.
    arguments: str


class ToolCall(TypedDict):
    id: str
    type: Literal["function"]
    function: Function


class _Assistant(TypedDict):
    role: Literal["assistant"]
    content: str | None


class AssistantMessage(_Assistant, total=False):
    tool_calls: list[ToolCall]


class ToolMessage(TypedDict):
    role: Literal["tool"]
    tool_call_id: str
    content: str


ChatMessage = UserMessage | AssistantMessage | ToolMessage


class ChatReply(TypedDict):
    text: str
