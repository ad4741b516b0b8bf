"""Real instances on PostgreSQL, behind the sandbox's Cloud Tasks."""

import json

import pytest

from bridge.sandbox.assistant import Script
from bridge.sandbox.events import SAM, named_space
from bridge.sandbox.identity.oauth import ACCOUNT
from bridge.sandbox.testbed.process import HarnessError
from tests.fleet import Fleet
from tests.network import Network
from tests.story import labels, numbers, prose, upto


def test_instances_with_cpu_only_in_requests_answer_once_while_being_replaced(harness, pooled):
    with Network(pooled, 0.003) as network:
        endings = Fleet(harness, network.url, throttled=True).run(turns=12, spaces=4, kills=2, seconds=4)
    assert endings["whole and once"] >= 8


def test_a_turn_and_an_open_approval_survive_the_replacement_of_every_instance(harness, postgresql):
    harness.use_tasks()
    secret = harness.secrets.add("database", postgresql + "\n")
    harness.settings |= {
        "BRIDGE_DATABASE_URL": secret,
        "BRIDGE_APPROVERS": SAM["email"],
        "K_SERVICE": "bridge",
    }
    [card] = [
        message for message in harness.ask("Change it", Script().confirm()) if "Approve" in labels(message)
    ]
    harness.assistant.queue(Script().say(prose(20)).wait(3).say(prose(20, 20)), Script().say("Changed."))
    harness.deliver(harness.events.message("Explain", space=named_space("Other")))
    harness.wait_for(lambda: any(stream.text for stream in harness.chat.open_streams))
    assert harness.bridge.terminate() == 0
    harness.start_bridge()
    harness.deliver(harness.events.click(card, "Approve", user=SAM))
    harness.settle()
    assert numbers(*harness.chat.app_messages()) == upto(40)
    assert ([answer.kind for answer in harness.assistant.answers], harness.refusals) == (["approved"], [])
    assert "Approved by Sam" in card.text


def test_the_queues_token_and_chats_each_open_only_their_own_route(harness):
    harness.use_tasks()
    url, signer = "https://bridge.example.com/tasks/work", harness.signer
    queue = signer.id_token(aud=url, email=ACCOUNT)

    def task(token):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        return harness.bridge.request("POST", "/tasks/work", headers, b'{"job": "none"}', 30).status_code

    strangers = [
        signer.id_token(aud=url, email="other@example.com"),
        signer.id_token(aud=url + "x", email=ACCOUNT),
    ]
    assert [task(token) for token in (queue, signer.token("addon"), signer.token("classic"), *strangers)] == [
        200,
        401,
        401,
        401,
        401,
    ]
    assert harness.post(json.dumps(harness.events.message("Hi")).encode(), token=queue).status_code == 401


@pytest.mark.parametrize("platform", [{"K_SERVICE": "bridge"}, {"GAE_ENV": "standard"}])
def test_a_set_up_that_would_lose_answers_does_not_start(harness, platform):
    with pytest.raises(HarnessError) as error:
        harness.start_bridge(platform)
    assert "Set BRIDGE_DATABASE_URL to a PostgreSQL" in str(error.value)
    assert "BRIDGE_TASKS_QUEUE, or BRIDGE_ALWAYS_ON=true" in str(error.value)
    assert "Traceback" not in str(error.value)
