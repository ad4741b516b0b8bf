"""The shop and its scripted assistant, with no page and no bridge."""

from functools import partial

import pytest

from bridge.sandbox.base.wire import Request
from bridge.sandbox.playground import scripted
from bridge.sandbox.playground.shop import APP, FAULTY_RULE, RETURNS_DESK, SOUND_RULES, Shop
from bridge.sandbox.studio.kinds import check_given
from tests.sandbox.drivers import CAPABLE, Assistant, text_of

LATE = "I want to return my helmet"


class Team(Assistant):
    def __init__(self):
        super().__init__()
        self.now, self.studio, self.shop = 1e9, self.fake.studio, Shop(self.fake.studio)
        self.shop.open()
        self.fake.responder = partial(scripted.respond, shop=self.shop, speed=1)

    def tell(self, **body):
        return text_of(self.read(self.send(f"{APP}/assistantSessions/s1", **body, **CAPABLE)))

    def decide(self, **decision):
        [card] = self.fake.open_cards
        return self.tell(confirmationResponse={"confirmationId": card.id, **decision})

    def listed(self, collection):
        return self.studio.handle(Request("GET", f"/v1beta/{APP}/{collection}")).body[collection]

    def tries(self, text):
        body = {"config": {}, "inputs": [{"text": text}]}
        path = f"/v1beta/{APP}/sessions/test-{len(self.studio.said)}:runSession"
        self.studio.handle(Request("POST", path, body=body))
        return self.studio.said[-1].reply


@pytest.fixture
def team():
    return Team()


def test_the_shop_opens_with_a_newly_failing_test_and_its_risks(team):
    assert [run["progress"]["passedCount"] for run in team.listed("evaluationRuns")] == [4, 5]
    assert [each["appVersion"] for each in team.listed("deployments")] == [
        f"{APP}/versions/version-1",
        f"{APP}/versions/-",
    ]
    assert [each["displayName"] for each in team.listed("tools") if "toolFakeConfig" not in each] == [
        "start_return"
    ]
    for resource in (team.studio.resource(APP), *team.studio.resources.under(APP)):
        if "/versions/" not in resource["name"]:
            check_given(resource["name"], resource)


@pytest.mark.parametrize("opening", ["Investigate this run.", "Here is a test conversation. Fix it.\n> Hi"])
def test_the_fault_is_explained_shown_mended_undone_and_mended_again(team, opening):
    for _ in range(2):
        assert "start_return" in team.tries(LATE).tools
        assert FAULTY_RULE in team.tell(message=opening)
        assert f"- {FAULTY_RULE}\n+ {SOUND_RULES[0]}" in team.decide(answerText="Show me the exact edit.")
        assert team.shop.faulty
        team.decide(confirmed=True)
        assert "call_staff" in team.tries(LATE).tools
        assert "start_return" in team.tries("Can I return a lock from two weeks ago?").tools
        assert all(team.shop.results().values())
        team.studio.edit(RETURNS_DESK, {"instruction": team.studio.entries[-1].before["instruction"]})


def test_a_test_conversation_is_only_explained_unless_a_fix_is_asked_for(team):
    assert FAULTY_RULE in team.tell(message="Here is a test conversation. Explain it.\n> Fix my bike")
    assert team.fake.cards == []


@pytest.mark.parametrize("message", ["Change the return window to 60 days.", "Fix the late returns."])
def test_a_change_changes_something_each_time_unless_it_is_declined(team, message):
    for confirmed in (True, True, False, True):
        before = team.shop.instruction
        team.tell(message=message)
        team.decide(confirmed=confirmed)
        assert (team.shop.instruction != before) == confirmed
