"""/new, /sessions, /forget and /app, and conversations' titles."""

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import ALEX, DM, SAM, THREADED_DM, named_space
from tests.scenes import OTHER_APP, PAT, click, converse, gate, read, say
from tests.simulation.world import APP
from tests.story import calls, labels


def titled(world, title="Refund rules", **where):
    return converse(world, Script().say("Hello.").checkpoint(title), **where)


def sessions_asked(world):
    return [turn.session for turn in world.assistant.turns]


def test_new_starts_a_session_once_however_often_it_is_delivered(world):
    titled(world, space=DM)
    new = world.events.dm("/new")
    for _ in range(2):
        world.deliver(new)
        say(world, "Hello", space=DM)
    first, second, third = sessions_asked(world)
    assert first != second == third


def test_sessions_lists_only_this_spaces_latest_first(world):
    titled(world, "Older")
    titled(world, "Salaries", space=named_space("Private"))
    titled(world, "Personal", space=DM)
    titled(world, "Newer", user=SAM)
    listing = say(world, "/sessions")
    assert read(listing).splitlines()[1::2] == ["Newer", "Older"]
    assert listing.private_viewer == ALEX["name"]


def test_conversations_that_their_titles_do_not_tell_apart_show_their_last_question(world):
    titled(world, "Refunds", text="Who gets one?")
    titled(world, "Refunds", text="A quote.\n\nHow <b>fast</b>?")
    titled(world, "Greetings", text="Not shown")
    say(world, "Are you there?", thread=titled(world, "", text="Hello"))
    lines = [line for line in read(say(world, "/sessions")).splitlines() if not line.startswith("Last used")]
    assert lines[1:] == [
        *("Untitled conversation", "Last asked: Are you there?"),
        "Greetings",
        *("Refunds", "Last asked: How <b>fast</b>?"),
        *("Refunds", "Last asked: Who gets one?"),
    ]
    world.assistant.fail_next("sessions.get", 503, times=100)
    assert labels(say(world, "/sessions")).count("Go back") == 4


@pytest.mark.parametrize("at_once", [False, True])
def test_a_double_click_makes_one_copy_which_is_listed_as_one(world, at_once):
    titled(world)
    listing = say(world, "/sessions")
    for _ in range(2):
        world.post(world.events.click(listing, "Continue a copy"), world.process)
        world.run(0.001 if at_once else 1)
    world.run(3)
    assert len(calls(world.assistant, "sessions.create")) == 1 + at_once
    assert read(*world.chat.app_messages()).count("continues a copy") == 1
    assert "already made a copy" in read(*world.chat.app_messages())
    listing = say(world, "/sessions")
    assert read(listing).splitlines()[1::2] == ["Copy of: Refund rules", "Refund rules"]
    assert "continues a copy" in click(world, listing, "Continue a copy", nth=1).readable


@pytest.mark.parametrize("applied", [False, True])
def test_a_copy_that_failed_can_be_tried_again(world, applied):
    titled(world)
    listing = say(world, "/sessions")
    world.assistant.fail_next("sessions.create", 503, applied)
    assert "try again" in click(world, listing, "Continue a copy").readable
    assert "continues a copy" in click(world, listing, "Continue a copy").readable


def test_going_back_continues_the_session_here(world, either_format):
    titled(world)
    resumed = click(world, say(world, "/sessions"), "Go back")
    say(world, "More.", thread=resumed.thread)
    assert "Refund rules" in read(resumed)
    assert len(set(sessions_asked(world))) == 1
    assert world.answers[-1].thread == resumed.thread


def test_a_copy_is_seeded_with_the_messages_and_leaves_the_original(world):
    thread = titled(world)
    copied = click(world, say(world, "/sessions"), "Continue a copy")
    say(world, "More.", thread=copied.thread)
    say(world, "More.", thread=thread)
    [create] = calls(world.assistant, "sessions.create")
    original, copy, again = sessions_asked(world)
    assert [message["role"] for message in create.request.body["assistantSessionMessages"]] == [
        "user",
        "model",
    ]
    assert copy.endswith(create.request.body["assistantSessionId"])
    assert original == again != copy
    assert "afresh" not in read(*world.answers)


@pytest.mark.parametrize("refusal", ["403", "501"])
def test_a_copy_that_google_refuses(world, refusal):
    world.assistant.switches.session_create = refusal
    titled(world)
    assert "Google refused to copy" in click(world, say(world, "/sessions"), "Continue a copy").readable
    assert len(world.rows("SELECT * FROM sessions")) == 1


def test_an_expired_session_cannot_be_copied_and_starts_afresh(world):
    thread = titled(world)
    world.assistant.expire_session(sessions_asked(world)[0])
    assert "no longer has" in click(world, say(world, "/sessions"), "Continue a copy").readable
    for _ in range(2):
        say(world, "More.", thread=thread)
    assert read(*world.answers).count("it started afresh") == 1


@pytest.mark.parametrize("user", [ALEX, PAT])
def test_forget_deletes_the_session_and_our_rows_after_a_confirmation(world, user):
    world.settings["approvers"] = PAT["email"]
    thread = titled(world)
    assert labels(say(world, "/forget", thread=thread, user=SAM)) == []
    offer = say(world, "/forget", thread=thread, user=user)
    assert len(world.assistant.sessions) == 1
    assert "has been deleted" in click(world, offer, "Delete", user).readable
    assert world.assistant.sessions == {}
    for table in ("sessions", "turns", "conversations", "notices", "streams", "jobs"):
        assert world.rows(f"SELECT * FROM {table}") == []


def test_a_bystander_cannot_delete_with_the_starters_button(world):
    event = world.events.click(say(world, "/forget", thread=titled(world)), "Delete")
    event["chat"]["user"] = SAM
    assert world.deliver(event).startswith("Only the person")
    assert len(world.assistant.sessions) == 1


@pytest.mark.parametrize(
    ("refusal", "reason"), [("403", "permission ces.assistantSessions.delete"), ("501", "delete its copy")]
)
def test_a_deletion_that_google_refuses(world, refusal, reason):
    world.assistant.switches.session_delete = refusal
    reply = click(world, say(world, "/forget", thread=titled(world)), "Delete")
    assert "Google refused to delete" in reply.readable
    assert reason in reply.readable
    assert world.rows("SELECT * FROM sessions") == []


def test_a_conversation_is_not_deleted_under_a_running_turn(world):
    thread = titled(world)
    offer = say(world, "/forget", thread=thread)
    world.ask(Script().wait(10).say("Done."), thread=thread)
    world.run(2)
    assert "still being answered" in click(world, offer, "Delete").readable
    assert calls(world.assistant, "sessions.delete") == []


def test_an_approver_chooses_the_app_for_this_spaces_new_conversations(world, either_path):
    world.settings |= {"app": f"{APP},{OTHER_APP}", "approvers": PAT["email"]}
    thread = titled(world)
    assert "Only an approver" in click(world, say(world, "/app"), "Use billing").readable
    announcement = click(world, say(world, "/app", user=PAT), "Use billing", PAT)
    assert announcement.private_viewer == ""
    assert "Pat Example" in read(announcement)
    for where, app in [({}, "billing"), ({"thread": thread}, "support"), ({"space": DM}, "support")]:
        titled(world, **where)
        assert f"/apps/{app}/" in sessions_asked(world)[-1]
        answer = max(world.answers, key=lambda message: message.created)
        assert answer.readable.endswith(f"App: {app}") == ("thread" not in where)  # once in a conversation


def test_in_a_direct_message_anyone_chooses_the_app(world):
    world.settings["app"] = f"{APP},{OTHER_APP}"
    click(world, say(world, "/app", space=DM), "Use billing")
    titled(world, space=DM)
    assert sessions_asked(world)[0].startswith(OTHER_APP)


def test_apps_go_by_their_display_names(world):
    world.settings["app"] = f"{APP},{OTHER_APP}"
    world.assistant.titles = {APP: "Help <b>Desk", OTHER_APP: "Invoices"}
    card = gate(world, Script().say("I can.").confirm())
    assert "App: Help <b>Desk" in read(world.answers[0])
    assert "In Help <b>Desk, asked by" in read(card)
    assert len(calls(world.assistant, "apps.get")) == 2
    assert labels(say(world, "/app")) == ["Use Invoices"]


def test_a_renamed_app_is_known_to_the_command_at_once(world):
    world.assistant.titles = {APP: "Help Desk"}
    assert "Help Desk" in read(say(world, "/status"))
    world.assistant.titles = {APP: "Bike Shop"}
    assert read(say(world, "/app Bike Shop")).endswith("starts a conversation about:\nBike Shop")


def test_a_renamed_app_is_shown_by_its_new_name_within_five_minutes(world):
    world.assistant.titles = {APP: "Help Desk"}
    say(world, "/status")
    world.assistant.titles = {APP: "Bike Shop"}
    world.run(300)
    assert "Bike Shop" in read(say(world, "/status"))


@pytest.mark.parametrize(("refused", "name"), [(0, "Support (support)"), (1, "support")])
def test_an_id_stands_in_for_a_display_name_that_is_shared_or_unreadable(world, refused, name):
    world.settings["app"] = f"{APP},{OTHER_APP}"
    world.assistant.titles = {APP: "Support", OTHER_APP: "Support"}
    for _ in range(refused):
        world.assistant.fail_next("apps.get", 403)
    assert f"In {name}, asked by" in read(gate(world))


def test_apps_with_one_id_in_two_projects_can_be_told_apart(world):
    world.settings["app"] = ",".join([APP, *(OTHER_APP.replace("demo", p) for p in ("staging", "live"))])
    world.settings["app"] += "," + OTHER_APP.replace("demo", "live").replace("/us/", "/eu/")
    assert len(set(labels(say(world, "/app")))) == 3


@pytest.mark.parametrize(("space", "named"), [(THREADED_DM, True), (DM, False), (named_space("Team"), False)])
def test_the_intent_names_the_thread_only_where_chat_supports_that(world, space, named):
    thread = titled(world, space=space)
    assert world.chat.spaces[space["name"]].titles == ({thread: "Refund rules"} if named else {})


def test_deleting_an_earlier_conversation_leaves_the_present_one(world):
    thread = titled(world)
    offer = say(world, "/forget", thread=thread)
    say(world, "/new", thread=thread)
    titled(world, thread=thread)
    assert click(world, offer, "Delete").readable == "The conversation has been deleted:"
    say(world, "More.", thread=thread)
    deleted, present, latest = sessions_asked(world)
    assert deleted != present == latest
