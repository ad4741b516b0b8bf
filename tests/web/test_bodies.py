"""Bodies that are events, in both formats, and bodies that are not."""

import copy
import json
from dataclasses import replace

import pytest

from bridge.base.errors import StoreUnavailable
from bridge.chat.events import EventKind, NotAnEvent, parse_event
from bridge.sandbox.events import ALEX, Events

MEGABYTE = 1024 * 1024
SPACE = {"name": "spaces/A"}


def parse(event):
    return parse_event(json.dumps(event).encode())


def paths(value, path=()):
    inside = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in inside:
        yield (*path, key)
        yield from paths(inner, (*path, key))


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"hello",
        b"{",
        b"[]",
        b"null",
        b"7",
        b"{}",
        b"\xff\xfe\x00",
        pytest.param(b"[" * 100_000, id="deep"),
        b'{"chat": 3}',
        b'{"type": 3}',
        b'{"type": "MESSAGE"}',
        b'{"chat": {"messagePayload": null}}',
        b'{"chat": {"messagePayload": {"message": {"name": "spaces/A/messages/B"}}}}',
        b'{"type": "MESSAGE", "space": {"name": "spaces/../x"}, "message": {"name": "spaces/A/messages/B"}}',
        b'{"message": {"data": "e30="}, "subscription": "projects/p/subscriptions/s"}',
    ],
)
def test_a_body_that_is_not_an_event_gets_400(webhook, body):
    assert (webhook.post(data=body).status_code, webhook.handled) == (400, [])


def test_a_400_quotes_nothing_from_the_body(webhook, caplog):
    reply = webhook.post(json={"type": "MESSAGE", "message": {"name": "private-words"}})
    assert reply.status_code == 400
    assert "private-words" not in reply.text + repr([vars(record) for record in caplog.records])


@pytest.mark.parametrize(("size", "status"), [(MEGABYTE, 200), (MEGABYTE + 1, 413), (3 * MEGABYTE, 413)])
def test_a_body_over_1_mb_gets_413(webhook, size, status):
    assert webhook.post(data=json.dumps(Events().message("Hello")).ljust(size)).status_code == status


@pytest.mark.parametrize(
    "event",
    [
        {"type": "HOLOGRAM"},
        {"chat": {"hologramPayload": {"space": SPACE}}},
        {"type": "SYSTEM_COMMAND", "systemCommandMetadata": {"hologram": {}}},
        {"chat": {"systemCommandPayload": {}}},
        {"type": "WIDGET_UPDATED", "space": SPACE},
    ],
)
def test_an_unknown_event_gets_200(webhook, event):
    assert webhook.post(json=event).status_code == 200
    assert [each.kind for each in webhook.handled] == [EventKind.UNKNOWN]


def test_an_unknown_event_gets_200_whatever_its_other_fields_hold(webhook):
    event = {"type": "MESSAGE_REACTED", "space": SPACE, "message": {"text": "It has no name."}}
    assert webhook.post(json=event).status_code == 200


def test_when_nobody_can_be_told_of_an_outage_chat_is_asked_to_deliver_again(webhook):
    def handle(event):
        raise StoreUnavailable("locked", certain=True)

    webhook.handler.handle = handle
    assert webhook.post().status_code == 503


def test_health_needs_no_token(webhook):
    assert webhook.client.get("/health").status_code == 200


@pytest.mark.parametrize(
    ("build", "kind", "text"),
    [
        (lambda events: events.message("Hello 😀"), EventKind.MESSAGE, "Hello 😀"),
        (lambda events: events.message(""), EventKind.MESSAGE, ""),
        (lambda events: events.dm("Hello"), EventKind.MESSAGE, "Hello"),
        (lambda events: events.slash_command("/stop", 3, "now"), EventKind.COMMAND, "now"),
        (lambda events: events.slash_command("/stop", 3), EventKind.COMMAND, ""),
        (lambda events: events.added(), EventKind.ADDED, None),
        (lambda events: events.removed(), EventKind.REMOVED, None),
    ],
)
def test_both_formats_become_the_same_event(build, kind, text):
    addon, classic = (
        parse_event(json.dumps(build(Events(form, clock=lambda: 9))).replace(form.title(), "Id").encode())
        for form in ("addon", "classic")
    )
    assert addon.kind == kind
    assert addon.text == text
    assert addon.user.email == ALEX["email"]
    assert addon.addon is True
    assert replace(addon, addon=False, return_url=classic.return_url) == classic


@pytest.mark.parametrize(
    "unit",
    [
        "utf16",
        "code_points",
    ],
)
def test_without_argument_text_the_mention_is_cut_out_after_an_emoji(unit):
    event = Events("classic", offset_unit=unit).message("there", before_mention="😀😀 Hi ")
    del event["message"]["argumentText"]
    assert parse(event).text.split() == ["😀😀", "Hi", "there"]


@pytest.mark.parametrize("form", ["addon", "classic"])
def test_any_field_of_the_wrong_type_is_read_or_refused_and_never_crashes(form):
    event, outcomes = Events(form).slash_command("/stop", 3), set()
    for *parents, last in paths(event):
        for wrong in (None, -1, 1e99, "", " ", "\ud83d", [], {}, [{}]):
            holder = changed = copy.deepcopy(event)
            for key in parents:
                holder = holder[key]
            holder[last] = wrong
            try:
                outcomes.add(type(parse(changed)).__name__)
            except NotAnEvent:
                outcomes.add("refused")
    assert outcomes == {"Event", "refused"}
