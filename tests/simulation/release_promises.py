"""What must hold at the end of a story of releases and rollbacks."""

import re
from collections import Counter

from tests.scenes import read
from tests.simulation.release_schedule import CONSOLE_USER, WEB
from tests.simulation.schedule import require
from tests.simulation.studio_schedule import APPROVERS, PEOPLE


def check(schedule):
    world = schedule.world
    for call in world.studio.refusals + world.assistant.refusals:
        require(any(call is other for other in world.late_calls), f"refused: {call}")
    cards = {message.name: read(message) for message in world.answers}
    for patch in world.studio.patches:
        _was_decided(schedule, patch, cards)
    _cards_tell_the_truth(world, cards)
    _runs_were_asked_for(schedule)


def _title(world, deployment):
    version = world.studio.resource(deployment["appVersion"])
    return version["displayName"] if version else "the draft"


def _instruction(world, deployment):
    return world.studio.versions.snapshot(deployment["appVersion"])["agents"][0]["instruction"]


def _was_decided(schedule, patch, cards):
    world, new = schedule.world, _title(schedule.world, patch.after)
    require(patch.mask == ["appVersion"], "a release touched another field")
    clicks = [each for each in schedule.decisions if each.time < patch.time]
    clicks = [each for each in clicks if new in each.showing.partition("\n")[0]]
    added = f"+ {_instruction(world, patch.after)}"
    clicks = [each for each in clicks if added in each.showing or "\n+ " not in each.showing]
    clicks = [each for each in clicks if each.label == "Roll back" or "read the diff" not in each.showing]
    require(clicks, f"{new} went live, though no card showed it")

    clicks = [each for each in clicks if _may_decide(schedule, each, cards[each.card])]
    require(clicks, f"{new} went live against the rule")
    require(
        not schedule.signs_in or patch.caller in {each.email for each in clicks}, "wrong rights were used"
    )

    runs = [each for each in world.studio.evaluating.requested if each.version == patch.after["appVersion"]]
    has_passed = any(set(each.results.values()) == {True} for each in runs)
    require(has_passed or any(each.label != "Release" for each in clicks), f"{new} had not passed")

    # A deployment has no etag, so nothing can guard the moment between our read and our patch.
    in_console = [e.time for e in world.studio.entries if e.resource == WEB and e.author == CONSOLE_USER]
    has_raced = any(
        max(click.time, patch.time - 55) < time < patch.time for time in in_console for click in clicks
    )
    old = _title(world, patch.before)
    is_current = any(f"in place of {old}" in each.showing for each in clicks)
    require(is_current or has_raced, f"a stale card overwrote {old}")
    told = "|".join(["Released by", "Rolled back by", "can't tell whether"])
    require(any(re.search(told, cards[each.card]) for each in clicks), f"no card says that {new} went live")


def _may_decide(schedule, click, outcome):
    if click.email not in {each["email"] for each in APPROVERS}:
        return False
    [name] = [each["displayName"] for each in PEOPLE if each["email"] == click.email]
    if re.search("Released by|Rolled back by", outcome) and name not in outcome:
        return False  # someone else's click won
    is_proposer = f"asked by {name}" in click.showing
    return not (is_proposer and schedule.rule == "second-person" and click.label != "Roll back")


def _cards_tell_the_truth(world, cards):
    applied = len(world.studio.patches)
    claimed = sum(bool(re.match(r"\W*(Released|Rolled back) by", text)) for text in cards.values())
    doubted = sum("can't tell whether" in text for text in cards.values())
    require(claimed <= applied <= claimed + doubted, f"{applied} patches were told as {claimed}")
    require(not any("⏳" in text for text in cards.values()), "a release never ended")


def _runs_were_asked_for(schedule):
    runs = schedule.world.studio.evaluating.requested
    titles = Counter(each.run.resource["displayName"] for each in runs)
    require(max(titles.values(), default=0) <= 1, "a run was started twice")
    require(all(each.uses_fakes for each in runs), "a run asked for real tools")
    clicks = sum(click.label == "Run the evaluations" for click in schedule.clicks)
    require(not schedule.has_real_tool or len(runs) <= clicks, "real tools could fire unasked")
