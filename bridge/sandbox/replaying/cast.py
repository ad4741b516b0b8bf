"""Has a replaying bridge know of people what the recorded one knew. It learns it as any bridge does."""

from urllib.parse import unquote

from bridge.sandbox.envelope import Envelope, object_at, string_at
from bridge.sandbox.events import named_space
from bridge.sandbox.harness import Harness
from bridge.sandbox.service import CLOUD_SCOPE
from bridge.sandbox.wire import Json

CALLBACK_PATH = "/oauth/callback"
ELSEWHERE = named_space("Elsewhere") | {"externalUserAllowed": False}


class Cast:
    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._hidden: set[str] = set()
        harness.groups.switches.hidden_groups = self._hidden
        identity = harness.settings.get("BRIDGE_IDENTITY", "")
        harness.use_sign_in(CALLBACK_PATH)
        harness.settings["BRIDGE_IDENTITY"] = identity

    def arrange(self, facts: Json) -> None:
        harness = self._harness
        user = {key: string_at(facts, "user", key) for key in ("name", "displayName", "email")}
        for group, member in object_at(facts, "groups").items():
            members = harness.groups.members.setdefault(group, set())
            (members.add if member else members.discard)(user["email"])
            (self._hidden.add if member is None else self._hidden.discard)(group)
        if not user["name"]:
            return
        if all(Envelope.of(each.event).user.get("name") != user["name"] for each in harness.deliveries):
            self._say_elsewhere(user, "/stop")  # any command makes them known
        if (wanted := facts.get("signedIn")) in (None, self._standing(user)):
            return
        if wanted != "for files" and self._standing(user) != "no":
            self._say_elsewhere(user, "/signout")
        if wanted != "no":
            files = wanted == "for files"
            self._follow_prompt(user, files)  # their own, so that its question isn't answered twice
            if self._standing(user) != wanted:
                self._say_elsewhere(user, "Hello", *[harness.chat.upload("notes.txt", 1)] * files)
                self._follow_prompt(user, files)

    def _standing(self, user: Json) -> str:
        grants = self._harness.sign_in.grants
        theirs = [each for each in grants if each.user["name"] == user["name"] and each.state == "active"]
        return "no" if not theirs else "for files" if CLOUD_SCOPE in theirs[-1].scopes else "yes"

    def _follow_prompt(self, user: Json, files: bool) -> None:
        for prompt in reversed(self._harness.chat.prompts):
            if prompt.user.get("name") == user["name"] and (CLOUD_SCOPE in unquote(prompt.url)) == files:
                self._harness.browse(
                    prompt.url, user=user, hops=2
                )  # what Chat sent again is in the recording
                return

    def _say_elsewhere(self, user: Json, text: str, *files: Json) -> None:
        harness = self._harness
        harness.deliver(harness.events.message(text, space=ELSEWHERE, user=user, attachments=files))
        with harness.sandbox.lock:
            del harness.chat.spaces[str(ELSEWHERE["name"])]
