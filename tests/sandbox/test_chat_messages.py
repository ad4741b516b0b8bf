import pytest

from bridge.sandbox.chat import Content
from bridge.sandbox.events import named_space
from tests.sandbox.drivers import CITATION, CITED, MARKDOWN, SOURCE, Chat, buttons, card, error, refused

FALLBACK = {"messageReplyOption": "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD"}
OR_FAIL = {"messageReplyOption": "REPLY_MESSAGE_OR_FAIL"}
PRIVATE = {"privateMessageViewer": {"name": "users/1"}}


def posted(**switches):
    chat = Chat(**switches)
    assert chat.post().status == 200
    return chat


@pytest.mark.parametrize("edit", ["PATCH", "PUT"])
def test_a_message_is_created_edited_read_and_deleted_by_its_client_id(edit):
    chat = Chat()
    chat.post(query={"messageId": "client-turn-1"})
    message, alias = chat.last, f"{chat.space}/messages/client-turn-1"
    chat.call(edit, alias, {"text": "**New**", **MARKDOWN}, updateMask="text")
    assert (chat.call("GET", alias).body["text"], message.readable, message.edits) == ("**New**", "New", 1)
    assert chat.call("DELETE", alias).body == {}
    assert message.deleted is True
    assert chat.fake.messages()[-1] == message
    assert chat.fake.app_messages() == []
    assert [chat.call(verb, alias).status for verb in ("GET", "DELETE")] == [404, 404]
    assert chat.fake.refusals == []


@pytest.mark.parametrize(("option", "in_thread"), [({}, False), (FALLBACK, True), (OR_FAIL, True)])
def test_the_thread_is_ignored_without_a_reply_option(option, in_thread):
    chat = Chat()
    chat.post(query=option, thread={"name": chat.thread})
    assert (chat.last.thread == chat.thread) is in_thread


def test_a_reply_to_a_deleted_thread_fails_or_starts_a_new_one():
    chat = Chat()
    chat.fake.delete_thread(chat.thread)
    assert chat.post(query=OR_FAIL, thread={"name": chat.thread}).status == 404
    assert chat.post(query=FALLBACK, thread={"name": chat.thread}).body["thread"]["name"] != chat.thread


def test_a_thread_of_another_space_is_refused():
    assert refused(Chat().post(query=FALLBACK, thread={"name": "spaces/B/threads/T"}), "thread.name")


def test_an_unthreaded_space_takes_no_replies():
    chat = Chat(named_space("A", "UNTHREADED_MESSAGES"))
    assert chat.post(query=FALLBACK, thread={"name": chat.thread}).body["thread"]["name"] != chat.thread


def test_a_thread_key_finds_its_thread_again():
    chat = Chat()
    first, second = (chat.post(query=FALLBACK, thread={"threadKey": "k"}).body for _ in range(2))
    assert first["thread"] == second["thread"]


def test_a_repeated_request_id_changes_nothing_though_its_reply_echoes_the_request():
    chat, query = Chat(), {"requestId": "r1", "messageId": "client-a"}
    first, second = chat.post("One", query).body, chat.post("Two", query).body
    assert (second["name"], second["text"]) == (first["name"], "Two")
    assert [message.text for message in chat.fake.app_messages()] == ["One"]


@pytest.mark.parametrize(("switch", "code"), [("ALREADY_EXISTS", 409), ("INVALID_ARGUMENT", 400)])
def test_a_message_id_cannot_be_reused(switch, code):
    chat = Chat(reused_message_id=switch)
    chat.post(query={"requestId": "r1", "messageId": "client-a"})
    assert error(chat.post(query={"requestId": "r2", "messageId": "client-a"})) == (code, switch)


@pytest.mark.parametrize("message_id", ["turn-1", "client-A", "client-a_b", "client-" + "a" * 57])
def test_a_malformed_message_id_is_refused(message_id):
    assert refused(Chat().post(query={"messageId": message_id}), "messageId")


@pytest.mark.parametrize("query", [{"messageReplyOption": "REPLY"}, {"silent": "true"}])
def test_an_unknown_query_parameter_or_value_is_refused(query):
    assert refused(Chat().post(query=query), next(iter(query)))


def test_a_message_can_be_silent_or_private():
    chat = posted()
    assert chat.last.silent is False
    assert chat.last.private_viewer == ""
    chat.post(
        query={"createMessageNotificationOptions.notificationType": "NOTIFICATION_TYPE_SILENT"}, **PRIVATE
    )
    assert chat.last.silent is True
    assert chat.last.private_viewer == "users/1"


@pytest.mark.parametrize("where", ["a reply", "a new thread", "a direct chat"])
def test_a_silent_message_is_refused_in_a_thread_or_a_direct_chat(where):
    chat, body = posted(), {}
    query = {"createMessageNotificationOptions.notificationType": "NOTIFICATION_TYPE_SILENT"}
    if where == "a direct chat":
        chat.fake.spaces[chat.last.space].resource["spaceType"] = "DIRECT_MESSAGE"
    else:
        query["messageReplyOption"] = "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD"
        body["thread"] = {"name": chat.last.thread} if where == "a reply" else {"threadKey": "new"}
    assert chat.post(query=query, **body).status == 400


@pytest.mark.parametrize(("switch", "status"), [("refused", 400), ("accepted", 200)])
def test_accessory_widgets_on_a_private_message(switch, status):
    assert (
        Chat(private_accessory_widgets=switch).post(accessoryWidgets=[buttons()], **PRIVATE).status == status
    )


def test_a_message_needs_text_or_a_card():
    chat = posted()
    assert refused(chat.edit("text"), "text or a card")
    assert refused(chat.post(" \n", accessoryWidgets=[buttons()]), "text or a card")
    assert chat.post("", cardsV2=[card()]).status == 200


def test_a_message_has_at_most_32000_bytes():
    assert [Chat().post("x" * size).status for size in (32_000, 32_001)] == [200, 400]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"steps": []}, "Unknown name 'steps'"),
        ({"text": 7}, "expected string"),
        ({"markupSyntax": "MARKDOWN"}, "not one of"),
        ({"actionResponse": {}}, "synchronous"),
        ({"attachment": [{}]}, "attach"),
        ({"privateMessageViewer": {"name": "alex"}}, "users/"),
        ({"elements": {"citedSources": [{"uri": "https://example.com"}]}}, "title"),
        ({"cardsV2": [card([{"textParagraph": {"txt": "x"}}])]}, "sections[0].widgets[0].textParagraph"),
        ({"cardsV2": [card(), card()]}, "cardId"),
        ({"cardsV2": [card([])]}, "at least one widget"),
        ({"cardsV2": [card([{"divider": {}, "image": {}}])]}, "exactly one kind"),
        ({"cardsV2": [card([{"decoratedText": {"topLabel": "x"}}])]}, "needs text"),
        ({"cardsV2": [{"card": {"header": {"subtitle": "x"}}}]}, "needs a title"),
        ({"accessoryWidgets": [{}]}, "buttonList"),
        ({"accessoryWidgets": [{"buttonList": {"buttons": [{"text": "x"}]}}]}, "onClick"),
        ({"accessoryWidgets": [buttons(function="")]}, "function"),
    ],
)
def test_a_malformed_message_is_refused_with_the_reason(fields, words):
    assert refused(Chat().post(**fields), words)


def test_the_section_that_crosses_100_widgets_vanishes_with_all_after_it():
    chat, divider = Chat(), {"divider": {}}
    chat.post(cardsV2=[card([divider] * 100)])
    assert chat.last.lost_widgets == 0
    assert chat.post(cardsV2=[card([divider] * 99, [divider] * 2, [divider])]).status == 200
    assert (chat.last.cards, chat.last.lost_widgets) == ([card([divider] * 99)], 3)


@pytest.mark.parametrize("mask", ["cardsV2", "cards_v2"])
def test_a_patch_changes_only_what_its_mask_names(mask):
    chat = posted()
    chat.edit(mask, text="Ignored", cardsV2=[card()])
    assert (chat.last.text, chat.last.cards) == ("Hi", [card()])


@pytest.mark.parametrize("mask", ["", "text,markupSyntax", "privateMessageViewer"])
def test_a_patch_with_a_wrong_mask_is_refused(mask):
    assert refused(posted().edit(mask, text="New"), "updateMask")


@pytest.mark.parametrize(("setting", "readable"), [("chat", "[a](b)"), ("markdown", "a")])
def test_a_patch_of_text_without_its_syntax_falls_back_to_the_apps_setting(setting, readable):
    chat = posted(app_markup=setting)
    chat.edit("text", text="[a](b)")
    assert chat.last.readable == readable


@pytest.mark.parametrize(
    ("switch", "mask", "status", "citations"),
    [
        ("refused", "text,elements", 400, []),
        ("refused", "text", 200, []),
        ("applied", "text", 200, ["c1"]),
        ("ignored", "text,elements", 200, []),
    ],
)
def test_elements_in_a_patch(switch, mask, status, citations):
    chat = posted(elements_in_patch=switch)
    assert chat.edit(mask, text=CITED, elements={"citations": [CITATION]}, **MARKDOWN).status == status
    assert list(chat.last.citations) == citations


def test_allow_missing_creates_a_message_only_under_a_client_id():
    chat = Chat()
    names = [f"{chat.space}/messages/{name}" for name in ("client-a", "X.X")]
    assert [chat.call("PATCH", name, {"text": "Hi"}, allowMissing="true").status for name in names] == [
        200,
        400,
    ]


def test_an_app_changes_only_its_own_messages():
    chat = Chat()
    assert chat.call("PATCH", chat.anchor, {"text": "Mine"}, updateMask="text").status == 403
    assert chat.call("DELETE", chat.anchor).status == 403


def test_a_message_that_someone_deleted_cannot_be_edited():
    chat = posted()
    chat.fake.delete_message(name := chat.last.name)
    assert (chat.call("PATCH", name, {"text": "x"}, updateMask="text").status, chat.cause) == (
        404,
        "circumstance",
    )


def test_the_footer_is_built_from_anchored_citations_when_there_are_no_sources():
    chat = Chat()
    unused = {"id": "c2", "citedSources": [{"title": "Other", "uri": "https://example.com/other"}]}
    chat.post(CITED * 2, elements={"citations": [CITATION, unused]})
    assert chat.last.footer == [SOURCE]


@pytest.mark.parametrize(
    ("text", "readable"),
    [
        ("**a** *b* ~~c~~ `d` [e](https://example.com)", "a b c d e"),
        ("3. a\n   - b\n4. c\n\n> d", "3. a\n   • b\n4. c\n\n│ d"),
        ("```\n**a**\n```", "**a**"),
        ("### a\n\n---\n\n| b |\n|---|", "### a\n\n---\n\n| b |\n|---|"),
        ("a <short pause> b", "a  b"),
        ("a <\u200bshort pause> \\<b> &amp;", "a <short pause> <b> &"),
    ],
)
def test_a_reader_sees_only_documented_markdown_drawn(text, readable):
    assert Content(text=text, markdown=True).readable == readable


def test_a_reader_sees_chat_markup_drawn():
    assert Content(text="*a* _b_ `c` <https://example.com|d> a_b_c **e**").readable == "a b c d a_b_c **e**"


@pytest.mark.parametrize(
    ("text", "mentioned"),
    [
        ("<users/all> `<USERS/1>`", ["users/all", "USERS/1"]),
        ("\\<Chat-User data-user='users/all'>", ["users/all"]),
        ('<chat-user data-email="sam@example.com"></chat-user>', ["sam@example.com"]),
        ('<\u200busers/all> <\u200bchat-user data-user="users/all"> @all', []),
    ],
)
def test_who_a_text_would_mention(text, mentioned):
    assert Content(text=text).mentions == mentioned
