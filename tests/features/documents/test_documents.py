"""Documents that the assistant writes, and the agent's contract."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import SAM
from tests.scenes import click, converse, forged, gate, outcomes, read, reply_to, restart, saying
from tests.story import calls, labels, numbers, prose, upto, with_button


def saved(world, content=None):
    """Returns the answer that offers the document."""
    [answer] = with_button(world, "Open in browser")
    chunks = [event["artifactChunk"] for event in world.assistant.turns[0].events if "artifactChunk" in event]
    if content is not None:
        world.storage.put(chunks[-1]["gcsUri"], content.encode())
    return answer


def was_written(world, words):
    return any(words in str(call.request.body) for call in world.chat.calls)


def test_progress_then_a_preview_a_link_and_the_whole_document_on_request(world, either_path):
    thread = converse(world, Script().artifact("plan.md", prose(6000), chunk=10_000, every=2).say("Written."))
    answer = saved(world, prose(6000))
    assert was_written(world, "Writing plan.md")
    assert "📄 plan.md\nw0x w1x" in read(answer)
    assert "w200x" not in read(answer)
    [link] = [b["onClick"]["openLink"]["url"] for b in answer.buttons if b["text"] == "Open in browser"]
    assert link.startswith("https://storage.cloud.google.com/demo-agent-assist-artifacts-us/")
    restart(world)
    second = world.events.click(answer, "Post it here")
    click(world, answer, "Post it here", SAM)
    assert "Posted for Sam Example." in read(reply_to(world, second))
    assert numbers(*world.answers) == upto(6000)
    assert ({message.thread for message in world.answers}, len(world.assistant.turns)) == ({thread}, 1)


@pytest.mark.parametrize("ending", ["closed", "failed"])
def test_a_document_that_was_not_saved_is_posted(world, either_path, ending):
    converse(world, Script().artifact("plan.md", prose(50), ending, chunk=40).cut(after_event=3).say("Done."))
    assert saying(world, "plan.md was not saved")
    assert numbers(*world.answers) == upto(50)


def test_an_open_fence_swallows_no_unsaved_document(world):
    converse(world, Script().say("- Code:\n  ```\n  x").artifact("plan.md", "# Head", "failed"))
    assert world.answers[0].text.endswith(
        "  x\n  ```\n\n📄 **plan.md** was not saved, so here it is:\n\n**Head**"
    )


@pytest.mark.parametrize(("lines", "end"), [(8, "line 7\nline 8"), (9, "line 8\n…")])
def test_a_preview_shows_whether_the_document_goes_on(world, lines, end):
    converse(world, Script().artifact("plan.md", "".join(f"line {n + 1}\n" for n in range(lines))))
    assert read(saved(world)).endswith(end)


def test_code_keeps_its_shape(world):
    content = "steps:\n  - say: '**hi**'\n"
    converse(world, Script().artifact("flow.yaml", content, mime_type="application/x-yaml"))
    click(world, saved(world, content), "Post it here")
    assert world.answers[-1].readable.endswith(content.rstrip())


def test_a_document_that_is_not_text_has_only_a_link(world):
    converse(world, Script().artifact("app.zip", "UEsDBA==", mime_type="application/zip"))
    assert "Post it here" not in labels(saved(world))
    assert "UEsDBA" not in read(*world.answers)


def test_a_document_that_cannot_be_read_says_so_and_can_be_retried(world):
    converse(world, Script().artifact("plan.md", prose(10)))
    world.storage.fail_next("objects.get", 403)
    click(world, saved(world, prose(10)), "Post it here")
    [failure] = saying(world, "I couldn't read that document")
    click(world, failure, "Retry")
    assert numbers(*world.answers) == upto(10)


def test_posting_a_document_leaves_an_approval_open(world):
    card = gate(world, Script().artifact("plan.md", prose(10)).confirm())
    click(world, saved(world, prose(10)), "Post it here")
    assert numbers(*world.answers) == upto(10)
    assert (outcomes(world), labels(card)[0]) == (["open"], "Approve")


@pytest.mark.parametrize(
    ("metadata", "progress", "final"),
    [
        ({"contractStreamingPhase": "DRAFTING", "contractDraftComplete": True}, "Drafting", "Draft ready"),
        ({"contractFinalized": True}, "Publishing", "Published"),
    ],
)
def test_the_contract_shows_in_the_progress_line_and_the_card(world, either_path, metadata, progress, final):
    converse(world, Script().event({"turnMetadata": metadata}).wait(8).say("Done."))
    assert was_written(world, f"{progress} the agent")
    assert saying(world, f"Agent contract: {final}")


def test_only_the_assistants_own_bucket_is_read(world):
    world.storage.buckets.add("other-teams-bucket")
    world.storage.put("gs://other-teams-bucket/notes.txt", b"Not for this space")
    chunk = {"artifactId": "a", "state": "FINALIZED", "gcsUri": "gs://other-teams-bucket/notes.txt"}
    converse(world, Script().event({"artifactChunk": chunk}).say("Saved."))
    assert labels(world.answers[0]) == ["Open in browser", "Open in CX Agent Studio"]
    [notice] = world.rows("SELECT id FROM notices WHERE body LIKE '%other-teams%'")
    converse(world, Script().artifact("plan.md", "A plan"))
    event = forged(world, with_button(world, "Post it here")[0], "Post it here", id=notice["id"])
    assert "no longer works" in reply_to(world, event).readable
    assert calls(world.storage, "objects.get") == []


def test_post_it_here_goes_once_it_has_been_used(world, either_path):
    converse(world, Script().artifact("plan.md", prose(10)).artifact("notes.md", prose(10)).say("Written."))
    answer = saved(world, prose(10))
    before = read(answer)
    click(world, answer, "Post it here")
    assert labels(answer).count("Post it here") == 1
    assert labels(answer).count("Open in browser") == 2
    assert read(answer) == before


def test_a_streamed_answer_with_steps_is_not_edited_for_the_sake_of_a_button(world):
    converse(world, Script().tool("list_tools").artifact("plan.md", prose(10)).say("Written."))
    answer = saved(world, prose(10))
    click(world, answer, "Post it here")
    assert answer.steps
    assert answer.edits == 0
