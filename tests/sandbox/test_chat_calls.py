"""Quotas, faults and membership: what holds for every call."""

import subprocess
import sys

import pytest

from bridge.sandbox.base.service import LOST_REPLY, switch_choices
from bridge.sandbox.chat import ChatSwitches
from tests.sandbox.drivers import Chat, error


def test_a_space_takes_one_write_a_second_with_no_burst():
    chat = Chat()
    assert chat.post(wait=60).status == 200
    assert (error(chat.open(wait=0.999)), chat.cause) == ((429, "RESOURCE_EXHAUSTED"), "earned")
    assert chat.open(wait=0.001).status == 200


def test_the_rate_can_be_changed():
    chat = Chat(writes_per_second=10)
    assert [chat.post(wait=wait).status for wait in (0, 0.1, 0.05)] == [200, 200, 429]


def test_a_quota_counted_per_minute_allows_a_burst():
    chat = Chat(stream_quota="per_minute")
    chat.open()
    assert [chat.append("x", wait=0).status for _ in range(60)] == [200] * 59 + [429]
    assert chat.append("x", wait=60).status == 200


def test_stream_calls_can_be_exempt_from_the_quota():
    chat = Chat(stream_quota="exempt")
    assert [call(wait=0).status for call in (chat.post, chat.open, chat.post)] == [200, 200, 429]


def test_spaces_have_their_own_quota_but_share_the_projects():
    chat = Chat(project_writes_per_minute=2)
    chat.hear(chat.events.dm("Hi"))
    chat.post()
    assert chat.call("POST", "spaces/Direct/messages", {"text": "Hi"}, wait=0).status == 200
    assert "project" in chat.post().body["error"]["message"]


def test_a_space_takes_900_reads_a_minute():
    chat = Chat()
    assert [chat.call("GET", chat.space, wait=0).status for _ in range(901)] == [200] * 900 + [429]


def test_an_unknown_space_or_path_is_not_found():
    chat = Chat()
    assert [chat.call("GET", path).status for path in ("spaces/Other", f"{chat.space}/nothing")] == [404, 404]
    assert len(chat.fake.refusals) == 2


@pytest.mark.parametrize("event_format", ["addon", "classic"])
def test_calls_are_forbidden_from_removal_until_the_app_is_added_again(event_format):
    chat = Chat(event_format=event_format)
    chat.open()
    chat.hear(chat.events.removed())
    assert (error(chat.post()), chat.fake.open_streams) == ((403, "PERMISSION_DENIED"), [])
    chat.hear(chat.events.added())
    assert (chat.post().status, chat.fake.refusals) == (200, [])


def test_after_a_removal_a_new_message_proves_membership_but_a_redelivered_one_does_not():
    chat = Chat(event_format="classic")
    chat.hear(chat.events.removed())
    chat.hear(chat.event)
    chat.fake.accept_reply(chat.event, {"text": "Late"})
    assert (chat.cause, chat.post().status) == ("circumstance", 403)
    chat.hear(chat.events.message("Back again"))
    assert chat.post().status == 200


def test_spaces_get_tells_whether_outsiders_may_join():
    chat = Chat()
    assert "externalUserAllowed" not in chat.call("GET", chat.space).body
    chat.fake.open_to_outsiders(chat.space)
    chat.hear(chat.events.message("Again"))
    assert chat.call("GET", chat.space).body["externalUserAllowed"] is True


@pytest.mark.parametrize("applied", [False, True])
def test_an_injected_failure_is_applied_or_not_and_earns_no_refusal(applied):
    chat = Chat()
    chat.fake.fail_next("messages.create", 503, applied=applied, times=2)
    assert [chat.post().status for _ in range(3)] == [503, 503, 200]
    assert len(chat.fake.app_messages()) == (3 if applied else 1)
    assert [(call.cause, call.applied) for call in chat.fake.calls[1:]] == [
        ("injected", applied),
        (None, True),
    ]


def test_a_hook_can_lose_the_reply_to_an_applied_call():
    chat = Chat()
    chat.fake.fault = lambda method, request: LOST_REPLY if method == "streams.create" else None
    assert chat.open().lost is True
    assert chat.post().lost is False
    assert chat.stream.state == "open"
    assert chat.stream.name_lost is True


def test_a_fault_does_not_hide_a_broken_rule():
    chat = Chat()
    chat.fake.lose_next_reply("messages.create")
    assert chat.post("").lost
    assert [call.status for call in chat.fake.refusals] == [400]


def test_a_fault_for_a_misspelt_method_is_an_error():
    with pytest.raises(ValueError, match=r"streams\.append"):
        Chat().fake.fail_next("append", 503)


def test_the_first_choice_of_each_switch_is_its_default():
    firsts = {name: choices[0] for name, choices in switch_choices(ChatSwitches).items()}
    assert len(firsts) > 20
    assert ChatSwitches(**firsts) == ChatSwitches()


def test_the_sandbox_shares_no_code_with_the_bridge_that_it_judges():
    program = (
        "import sys, bridge.sandbox.replaying.player, bridge.sandbox.replaying.screen; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert {name.split(".")[1] for name in loaded.split() if name.startswith("bridge.")} == {"sandbox"}
