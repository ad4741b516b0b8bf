import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.discovery import schemas
from tests.sandbox.drivers import CAPABLE, SESSION, Assistant, error, refused

APP, _, _ = SESSION.partition("/assistantSessions")
SESSIONS = f"{APP}/assistantSessions"
SEED = [{"role": "user", "chunks": [{"text": "Earlier"}]}]


def starters(assistant, app=APP, **body):
    return assistant.call("POST", f"{app}:generateOnboardingSuggestions", body)


def test_a_created_session_goes_on_from_its_seed():
    assistant = Assistant()
    assistant.call("POST", SESSIONS, {"assistantSessionId": "s1", "assistantSessionMessages": SEED})
    assert (assistant.attach().status, assistant.fake.refusals) == (400, [])
    assistant.ask()
    assert [each["chunks"][0]["text"] for each in assistant.get().body["messages"][:2]] == [
        "Earlier",
        "Hello",
    ]


def test_create_picks_an_id_and_refuses_one_in_use():
    assistant = Assistant()
    chosen = assistant.call("POST", SESSIONS, {}).body["name"].rpartition("/")[2]
    assert error(assistant.call("POST", SESSIONS, {"assistantSessionId": chosen})) == (409, "ALREADY_EXISTS")


@pytest.mark.parametrize(
    ("verb", "name", "body", "query", "words"),
    [
        ("POST", SESSIONS, {"assistantSessionId": "-x"}, {}, "session id"),
        ("POST", SESSIONS, {"assistantSessionMessages": [{"role": "bot"}]}, {}, "role"),
        ("POST", SESSIONS, {}, {"assistantSessionId": "s1"}, "belongs in the body"),
        ("GET", SESSIONS, None, {"pageToken": "mine"}, "pageToken"),
        ("DELETE", SESSION, {}, {}, "must be empty"),
        ("POST", f"{APP}:generateOnboardingSuggestions", {"maxSuggestions": -1}, {}, "negative"),
    ],
)
def test_a_malformed_call_is_refused(verb, name, body, query, words):
    assert refused(Assistant().call(verb, name, body, **query), words)


@pytest.mark.parametrize("status", [403, 501])
def test_google_can_refuse_to_create_or_delete(status):
    assistant = Assistant(session_create=str(status), session_delete=str(status))
    assistant.ask()
    assert [assistant.call("POST", SESSIONS, {}).status, assistant.call("DELETE", SESSION).status] == [
        status
    ] * 2
    assert (list(assistant.fake.sessions), assistant.fake.refusals) == ([SESSION], [])


def test_the_list_is_of_one_app_newest_first_in_pages():
    assistant = Assistant()
    for name in (SESSION, SESSION + "b", SESSION.replace("apps/a", "apps/b")):
        assistant.now += 1
        assistant.send(name, message="Hi")
    first = assistant.call("GET", SESSIONS, pageSize="1").body
    second = assistant.call("GET", SESSIONS, pageSize="1", pageToken=first["nextPageToken"]).body
    assert [page["assistantSessions"][0]["name"] for page in (first, second)] == [SESSION + "b", SESSION]
    assert "nextPageToken" not in second
    assert assistant.call("GET", SESSIONS, filter="a=b").status == 501


def test_a_deleted_session_takes_its_open_cards_along():
    assistant = Assistant(Script().confirm())
    assistant.ask(**CAPABLE)
    assert [assistant.call("DELETE", SESSION).status for _ in range(2)] == [200, 404]
    assert [card.outcome for card in assistant.fake.cards] == ["expired"]


def test_a_session_expires_sixty_days_after_its_last_turn_and_starts_afresh():
    assistant = Assistant()
    for _ in range(2):
        assistant.ask()
        assistant.now += 59 * 86400
    assert len(assistant.get().body["messages"]) == 4
    assistant.now += 86400
    assert assistant.get().status == 404
    assistant.ask()
    assert len(assistant.get().body["messages"]) == 2
    assistant.fake.expire_session(SESSION)
    assert assistant.get().status == 404


def test_starters_include_one_that_loads_a_session():
    body = starters(Assistant()).body
    schemas("ces.v1beta").check("GenerateOnboardingSuggestionsResponse", body)
    assert sum("loadSession" in starter for starter in body["suggestions"]) == 1
    assert len(starters(Assistant(), maxSuggestions=2).body["suggestions"]) == 2


def test_starters_can_be_unimplemented():
    assert error(starters(Assistant(starters="501"))) == (501, "UNIMPLEMENTED")


def test_a_context_token_is_for_its_apps_first_turn():
    assistant = Assistant()
    own, other = (starters(assistant, app).body["contextToken"] for app in (APP, APP + "b"))
    assert refused(assistant.ask(contextToken=other), "not issued")
    assert assistant.ask(contextToken=own).state == "open"
    assert refused(assistant.ask(contextToken=own), "first turn")


def test_an_odd_context_token_can_be_ignored():
    assert Assistant(odd_context_token="ignored").ask(contextToken="made-up").state == "open"
