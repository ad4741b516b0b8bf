import pytest

from bridge.sandbox.events import DM, SPACE, named_space
from tests.sandbox.drivers import CITATION, CITED, SOURCE, Chat, buttons, card, error, refused

STEP = {"step": {"title": "Order lookup"}}
COMMIT_ONLY = [{"card": card()}, {"accessoryWidget": buttons()}, {"citedSource": SOURCE}]


def opened(*chunks, **switches):
    chat = Chat(**switches)
    assert chat.open(*chunks).status == 200
    return chat


@pytest.mark.parametrize("space", [SPACE, DM])
def test_a_stream_becomes_one_message_in_the_anchors_thread(space):
    chat = opened(space=space)
    chat.append(STEP, "It ships ", progressText="Writing")
    assert (chat.stream.text, chat.stream.progress, chat.fake.app_messages()) == ("It ships ", "Writing", [])
    reply = chat.commit({"citation": CITATION}, CITED, *COMMIT_ONLY)
    message = chat.last
    assert reply.body == {"message": {"name": message.name}}
    assert (message.readable, message.thread, message.stream) == ("It ships today", chat.thread, chat.name)
    assert (message.steps, message.citations, message.sources) == ([STEP["step"]], {"c1": [SOURCE]}, [SOURCE])
    assert (message.cards, message.accessory_widgets) == ([card()], [buttons()])
    assert (chat.stream.state, chat.fake.refusals) == ("committed", [])


def test_a_deleted_stream_leaves_no_message():
    chat = opened("Hi")
    assert chat.call("DELETE", chat.name).body == {}
    assert (chat.stream.state, chat.fake.app_messages()) == ("deleted", [])


def test_a_delete_with_a_body_is_refused():
    chat = opened()
    assert refused(chat.call("DELETE", chat.name, {}), "empty")


def test_a_refused_call_changes_nothing():
    chat = opened("One")
    assert chat.append(" two", STEP, {"card": card()}).status == 400
    assert chat.append(" three").status == 200
    assert (chat.stream.text, chat.stream.steps) == ("One three", [])


@pytest.mark.parametrize(
    ("switch", "code"), [("INVALID_ARGUMENT", 400), ("FAILED_PRECONDITION", 400), ("ABORTED", 409)]
)
def test_a_stale_token_is_refused(switch, code):
    chat = opened(wrong_token=switch)
    stale = chat.token
    chat.append("One")
    assert error(chat.append("Two", chunkToken=stale)) == (code, switch)
    assert error(chat.commit(chunkToken=stale)) == (code, switch)
    assert error(chat.patch("progressText", progressText="x", nextChunkToken=stale)) == (code, switch)
    assert len(chat.fake.refusals) == 3


def test_a_patch_must_send_its_token_as_next_chunk_token():
    chat = opened()
    assert refused(chat.patch("progressText", progressText="x", chunkToken=chat.token), "'chunkToken'")
    assert refused(chat.patch("progressText", progressText="x", nextChunkToken=""), "required")


@pytest.mark.parametrize(("switch", "status"), [("refused", 400), ("replayed", 200)])
def test_a_repeated_append_never_doubles_the_text(switch, status):
    chat = opened(repeated_append=switch)
    token = chat.token
    chat.append("One")
    assert chat.append("One", chunkToken=token).status == status
    assert chat.stream.text == "One"


@pytest.mark.parametrize(
    ("switch", "failure", "text", "retry"),
    [
        ("kept", 503, "", 200),
        ("spent", 503, "", 400),
        ("applied", 503, "One", 400),
        ("applied", 429, "", 400),
    ],
)
def test_what_a_failed_call_does_to_the_token(switch, failure, text, retry):
    chat = opened(failed_call_token=switch)
    chat.fake.fail_next("streams.append", failure)
    assert (chat.append("One").status, chat.stream.text) == (failure, text)
    assert (chat.append("One").status, chat.fake.refusals) == (retry, [])


@pytest.mark.parametrize(("switch", "code"), [("NOT_FOUND", 404), ("FAILED_PRECONDITION", 400)])
def test_a_call_after_the_commit_is_refused(switch, code):
    chat = opened("Hi", ended_stream=switch)
    chat.commit()
    assert (error(chat.append("More")), chat.cause) == ((code, switch), "earned")
    assert (error(chat.call("DELETE", chat.name)), chat.cause) == ((code, switch), "circumstance")


def test_a_stream_that_never_existed_is_not_found():
    chat = Chat()
    assert (chat.call("DELETE", f"{chat.space}/streamMessages/X").status, chat.cause) == (404, "earned")


@pytest.mark.parametrize(("switch", "left"), [("vanishes", []), ("stays", ["One"])])
def test_a_stream_expires_after_five_minutes(switch, left):
    chat = opened(expired_content=switch)
    assert chat.append("One", wait=299).status == 200
    assert (chat.append("Two").status, chat.cause, chat.stream.state) == (404, "earned", "expired")
    assert [message.text for message in chat.fake.app_messages()] == left


def test_a_stream_ended_early_is_not_the_clients_fault():
    chat = opened()
    chat.fake.end_stream(chat.name)
    assert (chat.append("One").status, chat.cause) == (404, "circumstance")


@pytest.mark.parametrize(("switch", "kept"), [("everything", 0), ("text", 1)])
def test_what_a_patch_of_chunks_replaces(switch, kept):
    chat = opened(STEP, {"citation": CITATION}, "Old", patch_replaces=switch)
    chat.patch("streamContentChunks", "New", progressText="Not in the mask")
    assert (chat.stream.text, chat.stream.progress) == ("New", "Thinking")
    assert len(chat.stream.steps) == len(chat.stream.citations) == kept


@pytest.mark.parametrize("mask", ["", "*", "markupSyntax", "progressText,text"])
def test_a_patch_needs_a_mask_of_the_two_known_paths(mask):
    assert refused(opened().patch(mask, progressText="x"), "updateMask")


def test_progress_text_cannot_be_empty_but_an_append_may_keep_it():
    assert refused(Chat().open(progressText=""), "progressText")
    chat = opened()
    assert refused(chat.patch("progressText"), "progressText")
    assert (chat.append("One", progressText="").status, chat.stream.progress) == (200, "Thinking")


@pytest.mark.parametrize(("unit", "longest"), [("utf16", 125), ("code_points", 250)])
def test_progress_text_has_at_most_250_characters(unit, longest):
    chat = Chat(length_unit=unit)
    assert refused(chat.open(progressText="🙂" * longest + "x"), "251")
    assert chat.open(progressText="🙂" * longest).status == 200


def test_a_commit_has_no_progress_text():
    assert refused(opened("Hi").commit(progressText="Done"), "progressText")


def test_an_append_needs_its_list_of_chunks():
    assert refused(opened(empty_chunks="accepted").append(progressText="x"), "required")


@pytest.mark.parametrize(("switch", "status"), [("refused", 400), ("accepted", 200)])
def test_empty_chunks(switch, status):
    chat = opened(empty_chunks=switch)
    assert chat.append(streamContentChunks=[]).status == chat.append("").status == status


@pytest.mark.parametrize(("switch", "status"), [("refused", 400), ("accepted", 200)])
def test_a_commit_without_text(switch, status):
    assert opened(STEP, commit_without_text=switch).commit({"card": card()}).status == status


@pytest.mark.parametrize("chunk", COMMIT_ONLY)
@pytest.mark.parametrize(("switch", "status"), [("refused", 400), ("dropped", 200)])
def test_a_commit_only_chunk_sent_earlier(chunk, switch, status):
    chat = opened("Hi", misplaced_chunk=switch)
    assert chat.append(chunk).status == status
    assert chat.stream.cards == chat.stream.accessory_widgets == chat.stream.sources == []


def test_a_citation_needs_markdown():
    assert refused(Chat().open({"citation": CITATION}, markupSyntax="MARKUP_SYNTAX_CHAT"), "MARKDOWN")


@pytest.mark.parametrize(
    ("chunk", "words"),
    [
        ({}, "exactly one"),
        ({"text": "a", **STEP}, "exactly one"),
        ({"text": "\ud83d"}, "surrogate"),
        ({"step": {"description": "x"}}, "title"),
        ({"step": {"title": "x", "status": "DONE"}}, "'status'"),
        ({"citation": {"id": "c-1"}}, "citation id"),
        ({"citation": {"id": "c" * 63}}, "citation id"),
        ({"citation": {"id": "c1", "citedSources": [{"title": "No link"}]}}, "uri"),
        ({"citedSource": SOURCE | {"snippet": {"text": "x" * 1001}}}, "snippet"),
        ({"card": {"card": {}}}, "header or a section"),
    ],
)
def test_a_malformed_chunk_is_refused(chunk, words):
    assert refused(opened("Hi").commit(chunk), words)


@pytest.mark.parametrize("chunks", [[CITED], [{"citation": CITATION}, CITED[:9], CITED[9:]]])
@pytest.mark.parametrize(("switch", "shown"), [("literal", CITED), ("words", "today"), ("refused", None)])
def test_a_citation_tag_that_is_early_or_split(chunks, switch, shown):
    chat = opened(loose_citation_tag=switch)
    statuses = [chat.append(chunk).status for chunk in chunks]
    assert (chat.stream.readable if statuses[-1] == 200 else None) == shown


def test_size_is_measured_in_utf8_bytes_on_each_call():
    chat = opened("é" * 16_000)
    assert refused(chat.append("x"), "32001 bytes")


@pytest.mark.parametrize(
    ("switch", "append", "commit"),
    [("everything", 400, 400), ("text_and_cards", 200, 200), ("only_at_commit", 200, 400)],
)
def test_what_counts_towards_the_size(switch, append, commit):
    chat = opened("x" * 31_995, size_counts=switch)
    assert (chat.append(STEP).status, chat.commit({"citedSource": SOURCE}).status) == (append, commit)


def test_cards_count_towards_the_size():
    assert refused(opened("x" * 31_990, size_counts="text_and_cards").commit({"card": card()}), "bytes")


def test_a_message_holds_a_thousand_steps():
    assert refused(opened(*[STEP] * 1000).append(STEP), "1000 steps")


def test_the_oldest_steps_are_dropped_past_16000_characters():
    chat = opened(*({"step": {"title": letter, "description": "x" * 7000}} for letter in "abc"))
    assert [step["title"] for step in chat.stream.steps] == ["b", "c"]


@pytest.mark.parametrize("switch", ["403", "404", "404_html", "400", "501"])
def test_a_project_outside_the_preview_has_ordinary_messages_only(switch):
    chat = Chat(preview=switch)
    reply = chat.open()
    assert reply.status == int(switch[:3])
    assert isinstance(reply.body, str) == (switch == "404_html")
    assert (chat.post().status, chat.fake.refusals) == (200, [])


@pytest.mark.parametrize(
    ("scope", "statuses"),
    [
        ("space", [400, 400, 400]),
        ("thread", [400, 400, 200]),
        ("message", [400, 200, 200]),
        ("unlimited", [200, 200, 200]),
    ],
)
def test_a_second_stream(scope, statuses):
    chat = opened(one_stream_per=scope)
    later = [chat.hear(chat.events.message("Again", thread=thread)) for thread in (chat.thread, "")]
    assert [chat.open(referencedMessage=anchor).status for anchor in [chat.anchor, *later]] == statuses


@pytest.mark.parametrize(
    "space",
    [
        named_space("A", "UNTHREADED_MESSAGES"),
        named_space("A", "GROUPED_MESSAGES"),
        SPACE | {"spaceType": "GROUP_CHAT"},
    ],
)
def test_a_stream_needs_a_threaded_space(space):
    assert error(Chat(space).open()) == (400, "FAILED_PRECONDITION")
    assert error(Chat(space, unthreaded_stream="INVALID_ARGUMENT").open()) == (400, "INVALID_ARGUMENT")
    assert Chat(space, unthreaded_stream="works").open().status == 200


@pytest.mark.parametrize(("switch", "status"), [("400", 400), ("403", 403), ("404", 404), ("works", 200)])
def test_an_anchor_that_is_a_command_the_apps_own_or_deleted(switch, status):
    chat = Chat(odd_anchor=switch, one_stream_per="unlimited")
    chat.fake.delete_message(chat.anchor)
    anchors = [chat.hear(chat.events.slash_command("/ask", 1)), chat.post().body["name"], chat.anchor]
    assert [chat.open(referencedMessage=anchor).status for anchor in anchors] == [status] * 3


def test_an_anchor_must_be_a_known_message_of_the_same_space():
    chat = Chat()
    assert refused(chat.open(referencedMessage=chat.hear(chat.events.dm("Hi"))), "referencedMessage")
    assert chat.open(referencedMessage=f"{chat.space}/messages/X.X").status == 404


def test_an_anchor_may_be_unreadable_at_first():
    chat = Chat(anchor_readable="late")
    assert [chat.open(wait=0).status, chat.open().status] == [404, 200]


def test_replies_hold_the_fewest_fields_unless_switched():
    assert Chat().open().body.keys() == {"name", "nextChunkToken"}
    chat = Chat(stream_reply_fields="everything")
    assert chat.open("Hi").body["progressText"] == "Thinking"
    assert chat.commit().body["message"]["text"] == "Hi"
