"""What `Guards` promise, and that each default is the safe choice."""

import pytest

from bridge import api
from bridge.api import Guards, SignIn, Who
from bridge.sandbox.events import ALEX, SAM, direct_chat, named_space, person
from tests.api.parts import Note, adding, bump, command, draw_note, shown, skip_time
from tests.scenes import PAT, click, forged, id_on, reply_to, say, sign_in
from tests.simulation.sign_in import SETTINGS as SIGN_IN_SETTINGS

STRANGER = person("Stranger", "stranger@example.org")
EVERYONE = [ALEX, SAM, PAT, STRANGER]
OPEN_SPACE = named_space("Open") | {"externalUserAllowed": True}
NOTE = api.State("note", Note, api.Scope.SPACE, lifetime=api.HOUR)


@pytest.fixture(autouse=True)
def _pat_approves(world):
    world.settings["approvers"] = PAT["email"]


@pytest.fixture
def guarded(install):
    """Returns a function that installs /do and the button Go with some guards, and lists who gets through."""

    def with_guards(guards=None):
        passed, given = [], [guards] if guards else []

        def handle(interaction):
            passed.append(interaction.name.split()[0])

        def offer(interaction):
            return api.public("Well?", interaction.services.buttons(go="Go"))

        unguarded = Guards(sign_in=SignIn.NOT_NEEDED, among_outsiders=True)
        commands = [command(handle, guards), api.Command(101, "/offer", "Offer", offer, unguarded)]
        buttons = [] if guards and guards.who is Who.ANYONE else [api.Button("go", handle, *given)]
        install(api.Feature(commands=commands, buttons=buttons))
        return passed

    return with_guards


@pytest.fixture(params=["command", "button"])
def event(request, world):
    """Returns a function that makes the event of someone who types /do, or clicks Go."""

    def make(user=ALEX, **where):
        if request.param == "command":
            return world.events.slash_command("/do", 100, user=user, **where)
        offer = say(world, "/offer", user=ALEX if user is STRANGER else user, **where)
        return world.events.click(offer, "Go", user=user)

    return make


@pytest.mark.parametrize(
    ("guards", "expected"),
    [
        (None, ["Alex", "Sam", "Pat"]),
        (Guards(Who.APPROVER), ["Pat"]),
        (Guards(Who.APPROVER_IN_SPACES), ["Pat"]),
    ],
)
def test_who_gets_through_in_a_space(world, guarded, event, guards, expected):
    passed = guarded(guards)
    for user in EVERYONE:
        reply = reply_to(world, event(user))
        assert user["displayName"].split()[0] in passed or reply.private_viewer == user["name"]
    assert passed == expected


@pytest.mark.parametrize(("who", "expected"), [(Who.APPROVER, []), (Who.APPROVER_IN_SPACES, ["Sam"])])
def test_who_gets_through_in_a_direct_chat(world, guarded, event, who, expected):
    passed = guarded(Guards(who))
    reply_to(world, event(SAM, space=direct_chat(SAM)))
    assert passed == expected


def test_a_command_can_be_for_anyone(world, guarded):
    passed = guarded(Guards(Who.ANYONE))
    say(world, "/do", user=STRANGER)
    assert passed == ["Stranger"]


@pytest.mark.parametrize(("guards", "expected"), [(None, []), (Guards(among_outsiders=True), ["Alex"])])
def test_a_space_with_outsiders_is_refused_by_default(world, guarded, event, guards, expected):
    passed = guarded(guards)
    reply_to(world, event(space=OPEN_SPACE))
    assert passed == expected


@pytest.mark.parametrize(
    ("guards", "expected"), [(None, ["Alex"]), (Guards(sign_in=SignIn.NOT_NEEDED), ["Alex", "Sam"])]
)
def test_sign_in_is_needed_by_default(world, guarded, event, guards, expected):
    passed = guarded(guards)
    sign_in(world, ALEX)
    for user in (ALEX, SAM):
        reply_to(world, event(user))
    assert passed == expected


def test_a_grant_without_files_does_not_pass_a_guard_that_needs_them(world, guarded, event):
    passed = guarded(Guards(sign_in=SignIn.NEEDED_WITH_FILES))
    sign_in(world, ALEX)
    reply_to(world, event())
    assert passed == []


@pytest.mark.parametrize(("guards", "times"), [(None, 1), (Guards(repeatable=True), 2)])
def test_a_redelivery_does_nothing_by_default(world, guarded, event, guards, times):
    passed = guarded(guards)
    delivered = event()
    reply_to(world, delivered)
    world.run(30)
    reply_to(world, delivered)
    assert len(passed) == times


def test_two_deliveries_that_race_change_state_once(world, install):
    install(with_card())
    world.store_delay = lambda: (0.01, 0.01)
    delivered = world.events.slash_command("/do", 100, "once")
    for process in (world.start(), world.start()):
        world.post(delivered, process)
    world.run(10)
    assert shown(world) == ["once: 0"]


def with_card(*guards):
    button = api.CardButton("bump", NOTE, bump, *guards, when_gone="That note is gone.")
    return api.Feature([adding(NOTE)], [button], [NOTE], [api.Card(NOTE, draw_note)])


def post_card(world, **where):
    say(world, "/do note", **where)
    return world.answers[-1]


@pytest.mark.parametrize(
    ("guards", "counts"),
    [([], [1, 1, 2, 2]), ([Guards(repeatable=True)], [1, 1, 2, 2]), ([Guards(Who.ALLOWED)], [1, 2, 3, 3])],
)
def test_a_cards_button_is_for_its_owner_and_approvers_by_default(world, install, guards, counts):
    install(with_card(*guards))
    card = post_card(world)
    for user, count in zip(EVERYONE, counts, strict=True):
        click(world, card, "Bump", user)
        assert card.readable == f"note: {count}"


def test_only_the_owner_has_to_sign_in_where_that_is_the_guard(world, install):
    install(with_card(Guards(Who.OWNER, SignIn.NEEDED_BY_OWNER)))
    world.settings |= SIGN_IN_SETTINGS
    sign_in(world, ALEX)
    card = post_card(world)
    say(world, "/signout")
    click(world, card, "Bump", ALEX)
    assert card.readable == "note: 0"
    click(world, card, "Bump", PAT)
    assert card.readable == "note: 1"


def test_a_double_click_counts_once_and_a_later_click_counts_again(world, install):
    install(with_card())
    card = post_card(world)
    for pause in (0.3, 5, 0):
        world.deliver(world.events.click(card, "Bump"))
        world.run(pause)
    world.rest(horizon=3)
    assert card.readable == "note: 2"


def test_a_cards_button_does_not_work_from_another_space(world, install):
    install(with_card())
    here, there = post_card(world), post_card(world, space=named_space("Elsewhere"))
    reply = reply_to(world, forged(world, there, "Bump", ALEX, id=id_on(here.buttons[0])))
    assert reply.readable == "That note is gone."
    assert shown(world) == ["note: 0", "note: 0"]


def test_a_cards_button_stops_working_when_its_lifetime_is_over(world, install):
    install(with_card())
    card = post_card(world)
    skip_time(world, api.HOUR - 60)
    world.run(60)
    assert click(world, card, "Bump").readable == "That note is gone."
