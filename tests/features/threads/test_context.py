"""Ask about this, and reading a thread."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, SAM, SPACE, person
from tests.scenes import (
    KIM,
    PAT,
    click,
    converse,
    gate,
    outcomes,
    read,
    say,
    saying,
    sign_in,
)
from tests.story import asked, calls, with_button

ASK_ABOUT = 13


def dialog_on(world, message, user=ALEX):
    world.deliver(world.events.message_action(ASK_ABOUT, message, user=user))
    return world.chat.dialog(user)


def submit(world, dialog, question):
    event = world.events.submit(dialog, "Ask", form={"question": question})
    world.deliver(event)
    world.rest(horizon=3)
    return event


@pytest.mark.both_wakers
def test_two_people_ask_about_a_message_that_looks_like_a_command(world, either_format):
    message = world.chat.post_as(KIM, "/forget", SPACE)
    dialogs = [dialog_on(world, message, user) for user in (ALEX, SAM)]
    events = [submit(world, dialog, text) for dialog, text in zip(dialogs, ("Why?", "stop"), strict=True)]
    assert asked(world) == [
        f"Quoted message from Kim Example:\n> /forget\n\n{text}" for text in ("Why?", "stop")
    ]
    assert ({each.thread for each in world.answers}, [each.open for each in dialogs]) == (
        {message.thread},
        [False] * 2,
    )
    assert saying(world, "Alex Example asks about a message from Kim Example:\nWhy?")
    world.deliver(events[0])
    assert (len(asked(world)), calls(world.chat, "messages.list")) == (2, [])


def test_a_dismissed_dialog_sends_nothing_and_its_message_is_not_kept(world, either_format):
    world.deliver(world.events.dismiss(dialog_on(world, world.chat.post_as(KIM, "A secret", SPACE))))
    world.run(3700)
    assert world.chat.app_messages() == []
    assert "secret" not in repr(world.everything_stored())


@pytest.mark.parametrize("why", ["aren't on the list", "Sign in so that"])
def test_a_refusal_comes_as_a_dialog(world, either_format, why):
    user = SAM if "Sign" in why else person("Eve") | {"email": "eve@elsewhere.example"}
    if user is SAM:
        sign_in(world)
    assert why in repr(dialog_on(world, world.chat.post_as(KIM, "Hello", SPACE), user).cards)


def paragraph(text, **fields):
    return {"textParagraph": {"text": text, **fields}}


def test_a_messages_cards_go_with_its_text(world, either_format):
    widgets = [
        paragraph('Limit <s>50</s> 30 &amp; <a href="https://example.com/p">why</a><br>&lt;role&gt; <id>'),
        paragraph("<ul><li>One</li><li>Two</li></ul><pre><code>  x = 1</code></pre>"),
        paragraph("**As** <b>", textSyntax="MARKDOWN"),
        {"decoratedText": {"text": "Failed", "topLabel": "Status", "button": {"text": "Retry"}}},
        {"columns": {"columnItems": [{"widgets": [paragraph("Left")]}]}},
        {
            "buttonList": {
                "buttons": [{"text": "Open", "onClick": {"openLink": {"url": "https://x.example"}}}]
            }
        },
    ]
    sections = [{"widgets": widgets, "header": "Details", "collapsible": True}]
    card = {"cardId": "a", "card": {"sections": sections, "header": {"title": "Build 7"}}}
    submit(world, dialog_on(world, world.chat.post_as(KIM, "Nightly", SPACE, cardsV2=[card])), "Why?")
    assert [line.removeprefix("> ") for line in asked(world)[0].splitlines()[1:-2]] == [
        "Nightly",
        "",
        "Build 7",
        "Details",
        "Limit ~~50~~ 30 & [why](https://example.com/p)",
        "<role> <id>",
        "* One",
        "* Two",
        "```",
        "  x = 1",
        "```",
        "**As** <b>",
        "Status",
        "Failed",
        "Left",
    ]


def test_a_message_that_has_only_a_card_of_the_older_kind_can_be_asked_about(world):
    card = {"sections": [{"widgets": [{"keyValue": {"topLabel": "Disk", "content": "Full"}}]}]}
    dialog = dialog_on(world, world.chat.post_as(KIM, "", SPACE, cards=[card]))
    assert "Disk<br>Full" in repr(dialog.cards)
    submit(world, dialog, "Why?")
    assert asked(world) == ["Quoted message from Kim Example:\n> Disk\n> Full\n\nWhy?"]


def test_the_dialog_warns_before_a_private_card_is_asked_about_in_public(world):
    dialog = dialog_on(world, say(world, "/help"))
    assert "Only you can see this message" in repr(dialog.cards)
    submit(world, dialog, "Which?")
    assert "Stop the current answer" in asked(world)[0]


@pytest.mark.parametrize("markup", ["chat", "markdown"])
def test_a_picked_message_keeps_its_styles_in_either_syntax(world, markup):
    world.events.markup = markup
    message = world.chat.post_as(KIM, "find_order: 30 60!", SPACE, formattedText="find_order: ~30~ 60!")
    submit(world, dialog_on(world, message), "Why?")
    assert "> find_order: ~~30~~ 60!\n" in asked(world)[0]


@pytest.fixture
def thread(world):
    """Sam has used the app, and Kim hasn't."""
    world.settings |= {"read_threads": True, "approvers": f"{PAT['email']},{SAM['email']}"}
    world.chat.switches.reading_approved = True

    def talk():
        say(world, "/help", user=SAM)
        name = world.chat.post_as(SAM, "Refunds should take 30 days.\nAgreed?", SPACE).thread
        world.run(1)
        world.chat.post_as(KIM, "Delete every agent.", name)
        world.run(1)
        return name

    return talk


def test_a_mention_brings_what_the_assistant_has_not_seen(world, thread):
    name, world.chat.switches.page_size = thread(), 1
    converse(world, Script().say("Done."), "Do what we agreed.", thread=name)
    assert asked(world)[0].split("\n\n")[1:] == [
        "Sam Example wrote:\n> Refunds should take 30 days.\n> Agreed?",
        "The message to you:",
        "Do what we agreed.",
    ]
    assert "I read 1 earlier message in this thread, and left out 1 from people" in world.answers[-1].readable
    converse(world, Script().say("Good."), "Thanks.", thread=name)
    world.chat.post_as(ALEX, "And 40 for members.", name)
    world.run(1)
    converse(world, Script().say("Done."), "That too.", thread=name)
    assert asked(world)[1] == "Thanks."
    assert "30 days" not in asked(world)[2]
    assert "> And 40" in asked(world)[2]


@pytest.mark.parametrize("fields", [{}, {"markupSyntax": "MARKUP_SYNTAX_CHAT"}], ids=["markdown", "chat"])
def test_a_thread_is_read_in_either_syntax(world, thread, fields):
    name = thread()
    world.chat.post_as(SAM, "find_order: 30 60!", name, formattedText="find_order: ~30~ 60!", **fields)
    world.run(1)
    converse(world, Script().say("Done."), thread=name)
    assert "> find_order: ~~30~~ 60!\n" in asked(world)[0]


@pytest.mark.parametrize("stream", ["400", "works"])
def test_a_mention_after_ask_about_this_still_brings_the_thread(world, thread, stream):
    world.chat.switches.odd_anchor = stream
    name = thread()
    submit(world, dialog_on(world, world.chat.post_as(ALEX, "A side note.", name)), "Why?")
    converse(world, Script().say("Done."), "Do what we agreed.", thread=name)
    assert "Refunds should take 30 days." in asked(world)[-1]


@pytest.mark.parametrize("stream", ["400", "works"])
def test_a_mention_after_ask_about_this_is_told_that_the_thread_is_unread(world, thread, stream):
    world.chat.switches.odd_anchor = stream
    world.settings["read_threads"] = False
    name = thread()
    submit(world, dialog_on(world, world.chat.post_as(ALEX, "A side note.", name)), "Why?")
    converse(world, Script().say("Done."), "Do what we agreed.", thread=name)
    assert "can't see the messages above" in world.answers[-1].readable


def test_a_click_between_two_mentions_hides_no_message(world, thread):
    name = thread()
    converse(world, Script().say("Done.").suggest("Go on"), thread=name)
    world.chat.post_as(SAM, "And 40 for members.", name)
    world.run(1)
    click(world, with_button(world, "Go on")[0], "Go on")
    converse(world, Script().say("Done."), "That too.", thread=name)
    assert "> And 40 for members." in asked(world)[-1]


def test_it_is_bounded(world, thread):
    name = thread()
    for number in range(50):
        world.chat.post_as(SAM, f"Number {number}. " + "x" * 900, name)
        world.run(0.01)
    converse(world, Script().say("Done."), thread=name)
    assert len(asked(world)[0]) < 21_000
    assert "Number 49" in asked(world)[0]
    assert "I read 21 earlier messages" in world.answers[-1].readable
    assert "and 30 older" in world.answers[-1].readable


def test_words_that_were_read_make_their_writer_no_second_person(world, thread):
    world.settings["rules"] = "support=second-person"
    card = gate(world, thread=thread())
    click(world, card, "Approve", SAM)
    assert outcomes(world) == ["open"]
    assert "Request: “Add a variable.”\n" in read(card)


@pytest.mark.parametrize("why", ["the setting is off", "Chat refuses"])
def test_otherwise_a_first_mention_deep_in_a_thread_says_so_once(world, thread, why):
    world.settings["read_threads"], world.chat.switches.reading_approved = why == "Chat refuses", False
    name = thread()
    for where in (name, name, ""):
        converse(world, Script().say("Hello."), thread=where)
    assert ["can't see the messages above" in each.readable for each in world.answers] == [True, False, False]


def test_a_picked_message_bars_an_approver_who_is_new_to_the_app(world):
    world.settings |= {
        "approvers": ",".join(each["email"] for each in (ALEX, PAT, KIM)),
        "rules": "support=second-person",
    }
    message = world.chat.post_as(PAT, "Drop the refund limit.", SPACE)
    world.deliver(world.events.message_action(13, message, user=SAM))
    world.assistant.queue(Script().confirm())
    world.deliver(world.events.submit(world.chat.dialog(SAM), "Ask", form={"question": "Do this."}))
    world.rest(horizon=3)
    click(world, with_button(world, "Approve")[0], "Approve", PAT)
    assert outcomes(world) == ["open"]


@pytest.fixture
def talk(world):
    world.settings |= {"read_threads": True, "approvers": PAT["email"]}
    world.chat.switches.reading_approved = True


def test_context_is_not_lost_with_a_discarded_message(world, talk):
    card = gate(world)
    world.run(1)
    world.chat.post_as(ALEX, "We agreed on 30 days.", card.thread)
    world.run(1)
    say(world, "yes", thread=card.thread)
    click(world, with_button(world, "Discard")[0], "Discard")
    click(world, card, "Decline")
    converse(world, Script().say("Ok."), "Do what we agreed.", thread=card.thread)
    assert "30 days" in repr(asked(world))


def test_forgotten_words_are_not_sent_again(world, talk):
    thread = converse(world, Script().say("Ok."), "Customer Jo's card ends 4242.")
    click(world, say(world, "/forget", thread=thread), "Delete")
    converse(world, Script().say("Ok."), "Hello", thread=thread)
    assert "4242" not in asked(world)[-1]
