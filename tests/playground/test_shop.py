"""The shop and its scripted assistant, with no page and no bridge."""

from functools import partial

import pytest

from bridge.features.forms.card import SKIP, SKIP_ALL
from bridge.features.suggestions.starters import DEFAULT_STARTERS
from bridge.features.trying.asking import REQUESTS
from bridge.sandbox.base.wire import Request
from bridge.sandbox.playground import prompts, scripted
from bridge.sandbox.playground.shop import APP, FAULTY_RULE, OUTLET_APP, RETURNS_DESK, SOUND_RULE, open_shops
from bridge.sandbox.studio.kinds import check_given
from tests.sandbox.drivers import CAPABLE, Assistant, text_of

LATE = "I want to return my helmet"
NO_SCRIPT = "has no script for it"
UNSCRIPTED = """\
How long is the return window?
Undo the last change
Don't fix the late returns.
Did you fix the late returns?
Fix the early returns.
Fix the typo in the greeting
Who changed the return window to 30 days?
Change the greeting to Hello
Exchange the return window to 60 days
Change the return window to 6 weeks
Change the return window to 0 days
Change the return window to -5 days
Change the return window to 2.5 days
What does the guardrail do?
Explain the billing
How does the front desk agent work?
Add an agent for sales
Delete the returns agent
What are my options?
Why did the evaluation fail?
Stop running the evaluations
Is the draft live?
Draft an email to Robin
Write a short test plan
Investigate the slow replies
Skip the tests and release
> a line that I pasted
yes
Hello
¿Cómo funciona el agente de devoluciones?
🙂
the""".splitlines()


class Team(Assistant):
    def __init__(self):
        super().__init__()
        self.now, self.studio, self.shop = 1e9, self.fake.studio, open_shops(self.fake.studio)
        self.fake.responder = partial(scripted.respond, studio=self.studio, speed=1)

    def tell(self, app=APP, **body):
        return text_of(self.read(self.send(f"{app}/assistantSessions/s1", **body, **CAPABLE)))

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


def test_the_fault_is_explained_shown_fixed_undone_and_fixed_again(team):
    for _ in range(2):
        assert "start_return" in team.tries(LATE).tools
        assert FAULTY_RULE in team.tell(message="Investigate this news of the app.")
        assert team.fake.open_cards == []
        team.tell(message=prompts.FIX.message)
        assert f"- {FAULTY_RULE}\n+ {SOUND_RULE}" in team.decide(answerText="Show me the exact edit.")
        assert team.shop.faulty
        team.decide(confirmed=True)
        assert "call_staff" in team.tries(LATE).tools
        assert "start_return" in team.tries("Can I return a lock from two weeks ago?").tools
        assert all(team.shop.results().values())
        team.studio.edit(RETURNS_DESK, {"instruction": team.studio.entries[-1].before["instruction"]})


@pytest.mark.parametrize("message", UNSCRIPTED)
def test_a_message_without_a_script_is_told_so_and_what_has_one(team, message):
    reply = team.tell(message=message)
    assert NO_SCRIPT in reply
    assert prompts.EXPLAIN.message in reply


@pytest.mark.parametrize("message", ["What can you do?", "help", "Can you help me?", "what can I ask you"])
def test_a_request_for_help_gets_the_list_without_an_apology(team, message):
    reply = team.tell(message=message)
    assert "can't answer" not in reply
    for prompt in prompts.PROMPTS:
        assert prompt.message in reply


@pytest.mark.parametrize(
    ("message", "prompt"),
    [
        *((each.message, each) for each in prompts.PROMPTS),
        ("how does the return agent work", prompts.EXPLAIN),
        ("Explian how the returns agent works", prompts.EXPLAIN),
        ("Can you please FIX the late returns?", prompts.FIX),
        ("change return window to 45 days", prompts.SET_WINDOW),
        ("  run evaluation ", prompts.EVALUATE),
    ],
)
def test_a_close_match_starts_its_script(message, prompt):
    assert prompts.prompt_for(message) is prompt


@pytest.mark.parametrize("message", [*(each.message for each in DEFAULT_STARTERS), SKIP, SKIP_ALL])
def test_what_a_button_of_the_welcome_or_of_a_form_sends_has_a_script(team, message):
    assert NO_SCRIPT not in team.tell(message=message)


def test_the_message_that_add_a_tool_suggests_always_leads_to_an_approval(team):
    team.tell(message=prompts.FIX.message)
    team.decide(confirmed=True)
    for _ in range(2):  # the second time, the first suggestion has been carried out
        reply = team.tell(message="Add a tool that checks the stock")
        team.tell(message=reply.partition("“")[2].partition("”")[0])
        assert len(team.fake.open_cards) == 1
        team.decide(confirmed=True)


def hand_over(team, line, choice):
    transcript = f"> Customer: {line}\n> Agent: {team.tries(line).text}"
    opening = "Here is a test conversation with the app's draft agent:"
    return team.tell(message=f"{opening}\n{transcript}\n\n{REQUESTS[choice]}")


def test_a_test_that_shows_the_fault_is_explained_made_an_evaluation_and_fixed(team):
    assert FAULTY_RULE in hand_over(team, LATE, "Explain")
    assert team.fake.cards == []
    hand_over(team, LATE, "Make an evaluation")
    team.decide(confirmed=True)
    assert team.shop.results()["Return too late, from Chat"] is False
    hand_over(team, LATE, "Fix")
    team.decide(confirmed=True)
    assert team.shop.results()["Return too late, from Chat"] is True


@pytest.mark.parametrize("choice", ["Explain", "Fix"])
def test_a_test_that_went_well_is_not_blamed_on_the_fault(team, choice):
    assert "accepted no late return" in hand_over(team, "Where is my order?", choice)
    assert team.fake.cards == []


@pytest.mark.parametrize("message", [prompts.SET_WINDOW.message, prompts.FIX.message])
def test_a_change_is_made_only_if_approved_and_needed_and_can_be_undone(team, message):
    original = team.shop.instruction
    team.tell(message=message)
    team.decide(confirmed=False)
    assert team.shop.instruction == original
    team.tell(message=message)
    team.decide(confirmed=True)
    assert team.shop.instruction != original
    team.tell(message=message)
    assert team.fake.open_cards == []

    have_last_change_undone(team)
    assert team.shop.instruction == original


def test_a_new_evaluation_can_be_taken_back_and_brought_back(team):
    hand_over(team, "Where is my order?", "Make an evaluation")
    team.decide(confirmed=True)
    have_last_change_undone(team)
    assert "Conversation from Chat" not in team.shop.results()
    have_last_change_undone(team)
    assert "Conversation from Chat" in team.shop.results()


def have_last_change_undone(team):
    entry = team.studio.entries[-1].name.rpartition("/")[2]
    team.tell(message=f"Undo these changes of yours.\n- A change (changelog entry {entry})")
    team.decide(confirmed=True)


def test_the_explanation_and_the_notes_follow_the_app_as_it_is(team):
    assert "no longer says so" in team.tell(message=prompts.EXPLAIN.message)
    team.tell(message=prompts.DRAFT.message)
    assert "after the window has closed" in documents(team)
    team.tell(message=prompts.FIX.message)
    team.decide(confirmed=True)
    assert "no longer says so" not in team.tell(message=prompts.EXPLAIN.message)
    team.tell(message=prompts.DRAFT.message)
    assert "after the window has closed" not in documents(team)

    about_outlet = team.tell(OUTLET_APP, message=prompts.EXPLAIN.message)
    assert "Outlet Support" in about_outlet
    assert "Within 7 days" in about_outlet


def documents(team):
    return "".join(team.fake.turns[-1].documents.values())
