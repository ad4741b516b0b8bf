"""BRIDGE_IDENTITY=user against the sandbox's OAuth server, on PostgreSQL with two instances."""

import time

import psycopg
import pytest
from cryptography.fernet import Fernet

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import Plan
from bridge.sandbox.chat import ChatSwitches
from bridge.sandbox.events import DM, SAM, named_space, person, thread_of
from bridge.sandbox.testbed.harness import Harness
from bridge.store.tables import metadata
from tests.story import labels, numbers, prose, text_of, upto

pytestmark = pytest.mark.xdist_group("sign-in")


@pytest.fixture(scope="module")
def fleet(postgresql_server):
    """Shared, since starting is the slow part. Each test has a person and a space of its own."""
    with Harness(ChatSwitches(writes_per_second=20)) as harness:
        harness.use_sign_in("/oauth/callback")
        harness.settings["BRIDGE_DATABASE_URL"] = url = postgresql_server()
        harness.start_bridge(), harness.start_bridge()
        with psycopg.connect(url, autocommit=True) as harness.sql:
            yield harness


class Visitor:
    def __init__(self, harness, name):
        self.harness, self.user, self.space = harness, person(name), named_space(f"Room{name}")

    def say(self, text, to=0, **details):
        event = self.harness.events.message(text, **{"space": self.space, "user": self.user} | details)
        self.harness.deliver(event, to=[bridge for bridge in self.harness.bridges if bridge.alive][to])
        return event

    def prompt(self, text="Hello", **details):
        earlier = len(self.harness.chat.prompts)
        self.say(text, **details)
        [prompt] = self.harness.chat.prompts[earlier:]
        return prompt

    def sign_in(self, script=None, **details):
        self.harness.assistant.queue(script or Script().say("Hi."))
        prompt = self.prompt(**details)
        self.harness.browse(prompt.url, user=self.user)
        return thread_of(prompt.event)

    def follow_button(self, message):
        self.harness.deliver(self.harness.events.click(message, "Sign in", user=self.user))
        link = self.messages[-1]
        assert link.private_viewer == self.user["name"]
        return self.harness.browse(link.buttons[0]["onClick"]["openLink"]["url"], user=self.user)

    def with_button(self, label):
        return self.harness.wait_for(lambda: next((m for m in self.messages if label in labels(m)), None))

    @property
    def messages(self):
        return self.harness.chat.app_messages(self.space["name"])

    @property
    def turns(self):
        return [turn for turn in self.harness.assistant.turns if turn.caller == self.user["email"]]

    @property
    def grants(self):
        return self.harness.sql.execute(
            "SELECT sealed FROM grants WHERE person = %s", [self.user["name"]]
        ).fetchall()


@pytest.fixture
def visitor(fleet):
    fleet.events.format = "addon"
    yield Visitor(fleet, f"Guest{len(fleet.chat.spaces)}")
    fleet.settle()
    assert (fleet.refusals, fleet.logs("bug")) == ([], [])
    callers = {call.caller for call in fleet.assistant.calls if call.status != 401}
    assert not [caller for caller in callers if caller.endswith("gserviceaccount.com")]


@pytest.mark.parametrize("form", ["addon", "classic"])
def test_after_signing_in_the_question_is_answered_once_with_the_narrowest_scopes(fleet, visitor, form):
    fleet.events.format = form
    visitor.sign_in(Script().say("The answer."))
    fleet.settle()
    assert ([turn.message for turn in visitor.turns], text_of(visitor.messages)) == (["Hello"], "The answer.")
    line = fleet.logs("signed_in")[-1]
    assert {"email", "space", "app", "outcome"} <= line.keys()
    assert fleet.sign_in.grants[-1].scopes == {"openid", "https://www.googleapis.com/auth/ces"}


def test_a_forwarded_replayed_or_expired_link_gains_nothing(fleet, visitor):
    link = visitor.prompt().url
    assert "not the one that was asked" in fleet.browse(link, user=SAM)[-1].text
    assert "already used" in fleet.browse(link, user=visitor.user)[-1].text
    link = visitor.prompt().url
    fleet.sql.execute("UPDATE sign_ins SET until = %s", [time.time()])
    assert "expired" in fleet.browse(link, user=visitor.user)[-1].text
    assert (visitor.grants, visitor.turns) == ([], [])


@pytest.mark.parametrize(("consent", "told"), [("refused", "give access"), ("partial", "left unticked")])
def test_consent_refused_or_given_in_part_saves_nothing_and_offers_another_try(fleet, visitor, consent, told):
    page = fleet.browse(visitor.prompt().url, user=visitor.user, consent=consent)[-1]
    assert page.status == 403
    assert told in page.text
    assert visitor.grants == []
    again = page.text.partition('href="')[2].partition('"')[0].replace("&amp;", "&")
    fleet.browse(again, user=visitor.user)
    fleet.settle()
    assert len(visitor.turns) == 1


def test_only_chats_own_return_url_is_followed(fleet, visitor):
    event = fleet.events.message("Hello", space=visitor.space, user=visitor.user)
    event["chat"]["messagePayload"]["configCompleteRedirectUri"] = "https://chat.google.com.example.com/"
    fleet.deliver(event)
    pages = fleet.browse(visitor.messages[-1].buttons[0]["onClick"]["openLink"]["url"], user=visitor.user)
    assert (pages[-1].status, pages[-1].location) == (200, "")


def test_each_has_their_own_session_in_a_thread_and_approves_only_their_own_changes(fleet, visitor):
    thread = visitor.sign_in(Script().confirm())
    card, other = visitor.with_button("Approve"), Visitor(fleet, "Other")
    other.space = visitor.space
    other.sign_in(thread=thread)
    fleet.settle()
    assert other.turns[0].session != visitor.turns[0].session
    fleet.deliver(fleet.events.click(card, "Approve", user=other.user))
    assert "needs an approver" in visitor.messages[-1].text
    fleet.deliver(fleet.events.click(card, "Approve", user=visitor.user))
    fleet.settle()
    assert (fleet.assistant.answers[-1].kind, fleet.assistant.answers[-1].caller) == (
        "approved",
        visitor.user["email"],
    )
    [line] = [line for line in fleet.logs() if line.get("audit") == "approval"]
    assert (line["email"], line["space"], line["outcome"]) == (
        visitor.user["email"],
        visitor.space["name"],
        "approved",
    )


def test_a_file_asks_for_the_wider_scope_and_is_uploaded_as_its_sender(fleet, visitor):
    visitor.sign_in()
    fleet.settle()
    visitor.sign_in(attachments=[fleet.chat.upload("notes.txt", b"Notes")])
    fleet.settle()
    [uri] = visitor.turns[-1].request["attachedGcsUris"]
    assert fleet.storage.objects[uri].uploader == visitor.user["email"]


def test_a_question_asked_with_a_revoked_grant_waits_for_the_next_sign_in(fleet, visitor):
    thread = visitor.sign_in()
    fleet.settle()
    visitor.say("Warm both instances", to=1, thread=thread), visitor.say("Both", to=0, thread=thread)
    fleet.settle()
    fleet.sign_in.revoke(visitor.user)
    earlier = len(fleet.chat.prompts)
    visitor.say("And now?", thread=thread)
    if len(fleet.chat.prompts) > earlier:  # a look for suggestions had already found out
        fleet.browse(fleet.chat.prompts[-1].url, user=visitor.user)
    else:
        visitor.follow_button(visitor.with_button("Sign in"))
    fleet.wait_for(lambda: visitor.turns[-1].message == "And now?")
    fleet.settle()
    assert [turn.message for turn in visitor.turns].count("And now?") == 1


def leave_a_question_waiting(fleet, visitor, text, **details):
    """The bridge learns that the grant has ended only once the turn has begun. Returns its thread."""
    fleet.assistant.queue(Script().say("Hi.").suggest("Go on"))
    fleet.browse(visitor.prompt(**details).url, user=visitor.user)
    visitor.with_button("Go on")  # nothing more will be asked of Google
    for instance in (0, 1):
        visitor.say("", to=instance, space=DM)  # the starters get each instance an access token
    fleet.sign_in.revoke(visitor.user)
    thread = thread_of(visitor.say(text, **details))
    visitor.with_button("Sign in")
    fleet.settle()
    return thread


def test_a_waiting_question_can_be_stopped(fleet, visitor):
    thread = leave_a_question_waiting(fleet, visitor, "Run the evaluation")
    visitor.say("stop", thread=thread)
    visitor.sign_in(text="Something else")
    fleet.settle()
    assert [turn.message for turn in visitor.turns] == ["Hello", "Something else"]


def test_a_waiting_question_that_is_typed_again_is_sent_once(fleet, visitor):
    thread = leave_a_question_waiting(fleet, visitor, "Run the evaluation")
    visitor.sign_in(text="Run the evaluation", thread=thread)
    fleet.settle()
    assert [turn.message for turn in visitor.turns] == ["Hello", "Run the evaluation"]


def test_a_waiting_file_goes_on_waiting_for_the_wider_scope(fleet, visitor):
    leave_a_question_waiting(fleet, visitor, "Review this", attachments=[fleet.chat.upload("a.txt", b"A")])
    offer = visitor.with_button("Sign in")
    visitor.sign_in(text="Are you there?")
    fleet.settle()
    assert visitor.turns[-1].message == "Are you there?"
    visitor.follow_button(offer)
    fleet.wait_for(lambda: visitor.turns[-1].message == "Review this")
    assert visitor.turns[-1].request["attachedGcsUris"]


@pytest.mark.parametrize(
    "refusal",
    [
        None,
        {"error": "invalid_grant", "error_subtype": "invalid_rapt"},
        {"error": "unauthorized_client"},
        {"error": "admin_policy_enforced"},
    ],
    ids=["expired", "session length", "another client", "blocked by an administrator"],
)
def test_a_grant_that_has_ended_brings_a_new_prompt(fleet, visitor, refusal):
    fleet.browse(visitor.prompt().url, user=visitor.user, hops=2)  # not back to Chat, so no token is cached
    fleet.sign_in.expire(visitor.user, refusal)
    assert (visitor.prompt().user, visitor.grants) == (visitor.user, [])


def test_after_a_revocation_in_mid_turn_the_answer_is_fetched_and_not_asked_again(fleet, visitor):
    visitor.sign_in(Script().say(prose(20)).wait(1.5).cut().wait(1).say(prose(20, 20)))
    fleet.wait_for(lambda: visitor.turns)
    fleet.sign_in.revoke(visitor.user)
    partial = visitor.with_button("Sign in")
    assert (numbers(partial), visitor.grants) == (upto(20), [])
    visitor.follow_button(partial)
    fleet.wait_for(lambda: numbers(visitor.messages[-1]) == upto(40))
    assert "without its cards" in visitor.messages[-1].readable
    assert len(visitor.turns) == 1


def test_an_operations_result_waits_for_the_next_sign_in(fleet, visitor):
    visitor.sign_in(Script().operation(Plan(seconds=600)).say("Started."))
    fleet.settle()
    fleet.sign_in.revoke(visitor.user)
    fleet.assistant.operations[-1].finish()
    visitor.follow_button(visitor.with_button("Sign in"))
    fleet.wait_for(lambda: len(visitor.turns) == 2)
    assert visitor.turns[1].request["operationCompletedEvent"]["status"] == "SUCCEEDED"


def test_signing_out_revokes_and_deletes_on_every_instance(fleet, visitor):
    visitor.sign_in()
    fleet.settle()
    visitor.say("/signout", to=1)
    assert (fleet.sign_in.grants[-1].state, visitor.grants) == ("revoked", [])
    assert visitor.prompt(to=0).user == visitor.user


def test_a_new_key_takes_over_and_the_old_one_can_then_be_dropped(fleet, visitor):
    visitor.sign_in()
    fleet.settle()
    old, new = fleet.settings["BRIDGE_TOKEN_KEYS"], Fernet.generate_key().decode()
    for keys in (f"{old},{new}", f"{new}, {old}", new):  # each starts while the one before it still serves
        next(bridge for bridge in fleet.bridges if bridge.alive).terminate()
        fleet.start_bridge({"BRIDGE_TOKEN_KEYS": keys})
        visitor.say(f"With {len(visitor.turns)}")
        fleet.settle()
    assert len(visitor.turns) == 4
    assert Fernet(new).decrypt(visitor.grants[0][0]).decode() == fleet.sign_in.grants[-1].refresh_token
    visitor.say("Still there?", to=1)
    fleet.settle()
    assert visitor.turns[-1].message == "Still there?"


def test_after_a_conversation_no_token_and_no_text_is_in_the_database_or_the_logs(fleet, visitor):
    visitor.sign_in(
        Script().say("quixotic preamble").confirm(context="quixotic context"), text="quixotic question"
    )
    fleet.assistant.queue(Script().say("quixotic answer"))
    fleet.deliver(fleet.events.click(visitor.with_button("Approve"), "Approve", user=visitor.user))
    fleet.settle()

    def everything():
        return fleet.output + repr(
            [fleet.sql.execute(f"SELECT * FROM {name}").fetchall() for name in metadata.tables]
        )

    fleet.wait_for(lambda: "quixotic" not in everything(), timeout=20)  # the card is wiped by its own job
    secrets = [
        *fleet.sign_in.issued,
        *fleet.sandbox.tokens.issued,
        *(p.return_url for p in fleet.chat.prompts if p.return_url),
    ]
    stored = everything()
    assert [
        secret for secret in (*secrets, "sandbox-user-secret", "sandbox-client-secret") if secret in stored
    ] == []
    assert visitor.user["email"] in stored
    assert "quixotic answer" in text_of(visitor.messages)
