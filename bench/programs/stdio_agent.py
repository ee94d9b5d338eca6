from typing import TypedDict

from paperclip_protocol import paperclip_action


class Text(TypedDict):
    text: str


@paperclip_action("echo")
async def echo(text: str) -> Text:
    return {"text": text}
