import base64
import io
from typing import Annotated

import pytest
from pydantic import BaseModel
from test_durable import data
from test_langgraph import chat, line

from paperclip_protocol import Agent, FileReference, Run, file, paperclip_action
from paperclip_protocol.testing import Upload, run_action

Notes = Annotated[FileReference, file(types=["text/*"], max_bytes=10)]
NOTES = Upload("a.txt", "one\ntwo\n", "text/plain")
GONE = {"file_id": "f", "name": "old.txt", "type": "text/plain", "size": 1, "sha256": "0"}


class Form(BaseModel):
    doc: Notes


@paperclip_action("shout", durable=True)
def shout(doc: Notes, run: Run) -> FileReference:
    return run.step("shout", lambda: run.save("loud.txt", map(bytes.upper, run.open(doc))))


@paperclip_action("in_model")
async def in_model(form: Form, run: Run) -> FileReference:
    async with await run.open(form.doc) as opened:
        return await run.save("copy", opened, type="text/plain")


def test_opens_and_saves_in_a_step():
    outcome = run_action(shout, {"doc": NOTES}, replay=True)
    assert outcome.files[data(outcome)["file_id"]] == b"ONE\nTWO\n"
    assert len(outcome.files) == 2


def test_a_pydantic_model_has_the_same_bounds():
    outcome = run_action(in_model, {"doc": NOTES})
    assert outcome.files[data(outcome)["file_id"]] == NOTES.content
    plain, modelled = (
        each["input"]["properties"]["doc"]["properties"]
        for each in Agent([shout, in_model]).contract["actions"].values()
    )
    assert plain == modelled
    assert plain["size"]["maximum"] == 10


@pytest.mark.parametrize("action", [shout, in_model])
@pytest.mark.parametrize(
    "doc, why",
    [
        (Upload("a", "x", "image/png"), "must be text/*"),
        (Upload("a", "x" * 11, "text/csv"), "must be from 0 to 10"),
        (GONE, '"old.txt" is gone'),
    ],
)
def test_refuses(action, doc, why):
    failure = run_action(action, {"doc": doc}).response["metadata"]
    assert failure["code"] == "invalid_payload"
    assert why in failure["error"]


@pytest.mark.parametrize("body", ["é", "é".encode(), io.StringIO("é"), ["", "é"]])
def test_saves_each_kind_of_body(body):
    @paperclip_action("save")
    def save(run: Run) -> FileReference:
        return run.save("a", body)

    assert list(run_action(save).files.values()) == ["é".encode()]


@pytest.mark.parametrize("options", [{"types": "image/*"}, {"types": [".pdf"]}, {"max_bytes": -1}])
def test_refuses_bad_bounds(options):
    with pytest.raises(TypeError, match=r"file\(\) takes"):
        file(**options)


def test_a_graph_gets_content_blocks_and_only_a_new_file_can_fail_its_turn():
    seen = []
    graph = line(lambda state: seen.extend(state["messages"]))

    def saying(*files):
        return {"role": "user", "content": [{"type": "file", "file": each} for each in files]}

    data(chat(graph, [saying(GONE), saying(Upload("a.png", b"png", "image/png"), NOTES)]))
    [note], [image, text] = (each.content_blocks for each in seen)
    assert "old.txt is no longer available" in note["text"]
    assert (image["type"], base64.b64decode(image["base64"])) == ("image", b"png")
    assert (text["type"], text["extras"]) == ("file", {"filename": "a.txt"})
    assert chat(graph, [saying(GONE)]).response["metadata"]["code"] == "invalid_payload"
