"""What must hold at the end of a story of changes, Undos, tries and digests."""

import re
from collections import Counter

from tests.scenes import is_report, read
from tests.simulation.schedule import require
from tests.simulation.studio_schedule import APPROVERS, FIELDS, WATCHING
from tests.simulation.world import APP

WHY_NO_DIFF = (
    "has no record of",
    "can't verify",
    "lacks one side",
    "couldn't read its diff",
    "No field differs",
)


def check(schedule):
    world = schedule.world
    late, messages = world.late_calls, world.chat.app_messages()
    for call in world.studio.refusals + world.assistant.refusals:
        require(any(call is other for other in late), f"refused: {call}")
    _no_rule_was_bypassed(schedule)
    _undos_were_safe(schedule, read(*messages))
    _changes_were_reported(schedule, [read(each) for each in messages if is_report(each)])
    _lines_were_said_once(schedule, [read(each) for each in messages])
    if schedule.watched:
        _news_was_told_once(schedule, read(*(each for each in messages if each.space == WATCHING["name"])))
    require(not any("is undoing" in each.text for each in messages), "an Undo never ended")


def _approved(world):
    return [answer.card.request["context"] for answer in world.assistant.answers if answer.kind == "approved"]


def _no_rule_was_bypassed(schedule):
    world = schedule.world
    require(
        schedule.rule != "read-only" or not (_approved(world) or world.studio.patches),
        "a read-only app changed",
    )
    for value in _approved(world):
        clicks = [
            c for c in schedule.clicks if c.label == "Approve" and value in c.showing and c.user in APPROVERS
        ]
        if schedule.rule == "second-person":
            clicks = [click for click in clicks if f"by {click.user['email']}?" not in click.showing]
        require(clicks, f"{value} was approved against the rule")
    if world.studio.patches:
        undoers = {c.user["name"] for c in schedule.clicks if c.label == "Undo"}
        # A click on Undo approves the Undo that someone else has asked for.
        seconds = undoers | {
            c.user["name"] for c in schedule.clicks if c.label == "Approve" and "Undo the change" in c.showing
        }
        approvers = {each["name"] for each in APPROVERS}
        two = any(first != second for first in undoers for second in seconds & approvers)
        alone = schedule.rule == "approver" and undoers & approvers
        require(two or alone, "undone against the rule")
        callers = {patch.caller for patch in world.studio.patches}
        require(
            not schedule.signs_in or callers <= {each["email"] for each in APPROVERS},
            "undone with wrong rights",
        )


def _undos_were_safe(schedule, text):
    world, undone = schedule.world, Counter()
    for patch in world.studio.patches:
        field = FIELDS[patch.name]
        gone, back = patch.before.get(field), patch.after.get(field)
        require(patch.mask == [field], "an Undo touched another field")
        made = [e for e in world.studio.entries if e.resource == patch.name and e.after.get(field) == gone]
        if not any(entry.before.get(field) == back for entry in made):
            told = any(
                words in text for words in ("overwrote an edit", "rule one out", "can't tell whether my Undo")
            )
            require(patch.name == APP and told, f"an Undo silently overwrote {gone}")
        else:
            undone[gone, back] += 1
    require(max(undone.values(), default=0) <= 1, "an Undo was applied twice")


def _changes_were_reported(schedule, reports):
    approved = _approved(schedule.world)
    require(len(reports) >= len(approved), "an approved change has no report")
    require(not any("keep looking" in report for report in reports), "a report never ended")
    for report in reports:
        own_part = re.split("Also changed meanwhile|which change is whose", report)[0]
        added = re.findall(r"^\+\s(\w+) \d+\.", own_part, re.MULTILINE)
        require(added in ([], ["Value"]), f"a turn that wrote once was given {added}")
    written = {entry.after.get(FIELDS.get(entry.resource)) for entry in schedule.world.studio.entries}
    missing = [
        value for value in approved if value in written and not any(f"+ {value}" in r for r in reports)
    ]
    excuses = sum(any(words in report for words in WHY_NO_DIFF) for report in reports)
    require(len(missing) <= excuses, f"{missing} has neither a diff nor a reason")


def _lines_were_said_once(schedule, texts):
    said = Counter((each.session, each.text) for each in schedule.world.studio.said)
    require(max(said.values(), default=0) <= 1, "a line was said twice in a session")
    again = sum(click.label == "Run again" for click in schedule.clicks)
    refusals = sum(
        bool(re.search("not received|Let this run finish|Choose Go ahead", text)) for text in texts
    )
    for line in schedule.tried:
        require(sum(text == line for _, text in said) <= 1 + again, f"{line} was said in two sessions")
    unanswered = [line for line in schedule.tried if not any(line in text for text in texts)]
    require(len(unanswered) <= refusals, f"{unanswered} got no word")


def _news_was_told_once(schedule, text):
    authors = [entry.author for entry in schedule.world.studio.entries if entry.author.endswith("@x.example")]
    for news in (*(f"by {author}" for author in authors), *schedule.runs):
        require(text.count(news) == 1, f"{news} was told {text.count(news)} times")
