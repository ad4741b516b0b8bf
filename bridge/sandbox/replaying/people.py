"""Recreates, during a replay, the names, group memberships and sign-ins that a recording describes.

Nothing is written directly into the bridge's database. The bridge learns about people as it normally does,
from Chat events and from sign-ins at the fake OAuth server.
"""

from urllib.parse import unquote

from bridge.sandbox.base.service import CLOUD_SCOPE
from bridge.sandbox.base.wire import Json
from bridge.sandbox.chat.envelope import Envelope, object_at, string_at
from bridge.sandbox.events import named_space
from bridge.sandbox.testbed.harness import Harness

CALLBACK_PATH = "/oauth/callback"
# The space for the extra messages that set people up. It is deleted so that its replies aren't compared.
ELSEWHERE = named_space("Elsewhere") | {"externalUserAllowed": False}


class People:
    """Puts the people of a recording into the states that it describes."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._hidden_groups: set[str] = set()  # groups whose members Google refused to reveal
        harness.groups.switches.hidden_groups = self._hidden_groups
        # Prepare for sign-in, but leave it to the recording's settings to turn it on.
        identity = harness.settings.get("BRIDGE_IDENTITY", "")
        harness.use_sign_in(CALLBACK_PATH)
        harness.settings["BRIDGE_IDENTITY"] = identity

    def arrange(self, facts: Json) -> bool:
        """Apply one item of a recording's `people`, and return whether the person signed in or out."""
        user = {key: string_at(facts, "user", key) for key in ("name", "displayName", "email")}
        for group, is_member in object_at(facts, "groups").items():
            self._set_membership(user["email"], group, is_member)
        if not user["name"]:
            return False
        # An `Envelope` reads the parts of an event, whichever of Chat's two formats the event has.
        senders = (Envelope.of(each.event).user.get("name") for each in self._harness.deliveries)
        if user["name"] not in senders:
            self._say_elsewhere(user, "/stop")  # any command introduces the person to the bridge
        wanted = facts.get("signedIn")
        if wanted is None or wanted == self._sign_in_state(user):
            return False
        self._change_sign_in(user, wanted)
        return True

    def _set_membership(self, email: str, group: str, is_member: bool | None) -> None:
        """Add a person to a group or remove them. None means that the membership check must fail."""
        members = self._harness.groups.members.setdefault(group, set())
        if is_member:
            members.add(email)
        else:
            members.discard(email)
        if is_member is None:
            self._hidden_groups.add(group)
        else:
            self._hidden_groups.discard(group)

    def _change_sign_in(self, user: Json, wanted: str) -> None:
        """Sign a person in or out until their state is `wanted`: "no", "yes" or "for files"."""
        for_files = wanted == "for files"
        if not for_files and self._sign_in_state(user) != "no":
            self._say_elsewhere(user, "/signout")
        if wanted == "no":
            return
        # Prefer a sign-in prompt from the replay itself, so that the question behind it isn't answered twice.
        self._follow_prompt(user, for_files=for_files)
        if self._sign_in_state(user) != wanted:
            files = (
                [self._harness.chat.upload("notes.txt", content=1)] if for_files else []
            )  # a file of one byte
            self._say_elsewhere(user, "Hello", *files)
            self._follow_prompt(user, for_files=for_files)

    def _sign_in_state(self, user: Json) -> str:
        """Return "no", "yes", or "for files" if the sign-in also has the scope that attachments need."""
        grants = self._harness.sign_in.grants
        active = [each for each in grants if each.user["name"] == user["name"] and each.state == "active"]
        if not active:
            return "no"
        return "for files" if CLOUD_SCOPE in active[-1].scopes else "yes"

    def _follow_prompt(self, user: Json, *, for_files: bool) -> None:
        """Sign in through the person's latest prompt for that kind of access, if they have one."""
        for prompt in reversed(self._harness.chat.prompts):
            asks_for_files = CLOUD_SCOPE in unquote(prompt.url)
            if prompt.user.get("name") == user["name"] and asks_for_files == for_files:
                # Stop after two hops, short of Chat's return URL. That URL would make Chat send the person's
                # event again, and the recording already has the repeated event.
                self._harness.browse(prompt.url, user=user, hops=2)
                return

    def _say_elsewhere(self, user: Json, text: str, *files: Json) -> None:
        """Send a set-up message as the person, and discard the bridge's replies."""
        harness = self._harness
        harness.deliver(harness.events.message(text, space=ELSEWHERE, user=user, attachments=files))
        with harness.sandbox.lock:
            del harness.chat.spaces[str(ELSEWHERE["name"])]
