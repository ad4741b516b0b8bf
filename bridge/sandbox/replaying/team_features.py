"""Detects a replay that needs a custom feature which the bridge hasn't loaded.

A team can add its own features as modules named in BRIDGE_FEATURES. Without them, a replay could pass while
testing nothing. The missing modules are reported and never imported, since a recording may come from anyone.
"""

from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat.envelope import Envelope, object_at
from bridge.sandbox.replaying.case import Case
from bridge.sandbox.testbed.harness import Harness

FIRST_TEAM_COMMAND_ID = 100  # lower ids are reserved for the built-in commands


def missing_features(case: Case, harness: Harness) -> list[str]:
    """Return an error for each custom feature or command that the replay needs and the bridge lacks."""
    started = harness.logs("started")  # the line that a bridge logs at its start lists what it has loaded
    if not started:
        return []
    if missing := sorted(case.features - set(started[0].get("features", ()))):
        return [
            f"{case.file} was recorded with features that this bridge lacks. "
            f"Set BRIDGE_FEATURES={','.join(missing)} to replay it."
        ]
    known = started[0].get("team_commands", ())
    errors = []
    for saved in case.events:
        number = _command_id(saved.event)
        if number >= FIRST_TEAM_COMMAND_ID and number not in known:
            errors.append(
                f"{saved}: this bridge has no command with the id {number}. "
                "Name its module in BRIDGE_FEATURES."
            )
    return errors


def _command_id(event: Json) -> int:
    """Return the id of the event's command, or 0. Chat writes it as a string, an integer or a float."""
    envelope = Envelope.of(event)
    of_message = object_at(envelope.message, "slashCommand").get("commandId")
    given = of_message or object_at(envelope.payload, "appCommandMetadata").get("appCommandId")
    digits = str(given).removesuffix(".0")
    return int(digits) if digits.isdecimal() else 0
