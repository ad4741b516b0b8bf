"""Implements the story: the guided tour of `chat-bridge demo`, which the page shows in a panel, the guide.

In eight chapters, the visitor finds a fault in a made-up shop's agent (a colleague, Robin, made it accept
late returns), approves a fix, releases the fix and rolls it back.

No list of finished steps is kept. The next step is worked out from the current state of the fakes, which
`Progress` reads. So a visitor who does things in another order still gets a step that is possible.
"""

from dataclasses import dataclass, replace
from typing import Literal

from bridge.sandbox.chat import Message
from bridge.sandbox.playground import prompts
from bridge.sandbox.playground.people import APPROVERS, TEAM, Viewer
from bridge.sandbox.playground.progress import Progress, actions_of, is_busy
from bridge.sandbox.playground.shop import (
    DEFAULT_AGE,
    LAUNCH_VERSION,
    MOBILE_APP,
    USUAL_WINDOW,
    WINDOW,
    WINDOW_STEP,
    Shop,
)
from bridge.sandbox.testbed.harness import Harness

StoryRequest = Literal["start", "leave", "diff_read", "restore_fault", "restore_setup"]

TRY_LATE_RETURN = "/try I want to return my helmet"
CHAPTERS = {
    "answer": "Ask a question",
    "digest": "See what changed",
    "try": "Try the agent",
    "fix": "Approve a fix",
    "diff": "Read the diff",
    "again": "Run the test again",
    "release": "Release it",
    "rollback": "Roll it back",
}


@dataclass(frozen=True)
class Guidance:
    """The guide's text, and the one action that it offers or the button that it points at."""

    text: str
    send: str = ""  # a message that the guide's button sends
    thread: str = ""  # the thread to send it in; empty for a new thread
    message: str = ""  # the name of a message to bring into view
    action: str = ""  # the action of the button to press in that message
    button: str = ""  # the label of the guide's button, if it sends no message
    request: StoryRequest | Literal["", "return"] = ""  # what that button does; the page handles "return"
    stage: Literal["offer", "hidden", "step", "end"] = "step"
    title: str = ""
    number: int = 0
    total: int = len(CHAPTERS)


OFFER = Guidance(
    "Look after a bike shop's customer-service agent from this chat: ask about it, find a fault, approve a "
    "fix and release it. It takes about three minutes.",
    button="Start the story",
    request="start",
    stage="offer",
    title="New here? Follow the story",
)
END = Guidance(
    "The mobile app runs Launch again, which accepts late returns. The draft keeps the fix. Next, choose Sam "
    "at the top and ask for a change, type /app, or pick another “Rule for changes” in the inspector.",
    button="Explore on your own",
    request="leave",
    stage="end",
    title="That is the whole story",
)
_TOOL_WARNING = "One tool has no fake (a stand-in for tests), so it would really run. Here that is harmless"


class Story:
    """Guides all visitors of one demo through the story. Use it under the sandbox's lock."""

    def __init__(self, harness: Harness, shop: Shop) -> None:
        self._harness, self._shop = harness, shop
        self._began: float | None = None
        self._diff_read_at = 0.0
        self._shown_chapter = "answer"
        self._requests = 0  # how many times the guide's buttons have been used

    @property
    def version(self) -> tuple[int, bool]:
        """A value that changes whenever the guidance may change without any call to the sandbox."""
        is_waiting_for_bridge = self._began is not None and is_busy(self._harness)
        return self._requests, is_waiting_for_bridge

    def handle(self, request: StoryRequest) -> None:
        """Handle a click on one of the guide's buttons."""
        self._requests += 1
        if request == "start":
            self._reset_shop()
            self._shown_chapter = "answer"
            self._began = self._harness.sandbox.clock()
        elif request == "leave":
            self._began = None
        elif request == "diff_read":
            self._diff_read_at = self._harness.sandbox.clock()
        elif request == "restore_fault":
            self._reset_draft()

    def guidance(self, viewer: Viewer, has_usual_setup: bool) -> Guidance:
        """Return the guide's current content. `has_usual_setup` says whether the settings suit the story."""
        if self._began is None:
            has_chatted = any(not each.from_app for each in self._harness.chat.messages(TEAM["name"]))
            return replace(OFFER, stage="hidden") if self._requests or has_chatted else OFFER
        progress = Progress(self._harness, self._shop, viewer.user, self._began)
        chapter, guidance = self._next_step(progress)
        if guidance is END:
            return END
        has_something_to_do = bool(guidance.send or guidance.action or guidance.request)
        if progress.busy and not has_something_to_do:
            chapter = self._shown_chapter  # the reply that is arriving belongs to the step that asked for it
        self._shown_chapter = chapter
        guidance = _detour(progress, viewer, has_usual_setup) or guidance
        return replace(guidance, title=CHAPTERS[chapter], number=list(CHAPTERS).index(chapter) + 1)

    def _next_step(self, progress: Progress) -> tuple[str, Guidance]:
        """Return the first chapter that isn't finished, and what to do in it."""
        if guidance := _ask(progress):
            return "answer", guidance
        if guidance := _watch(progress):
            return "digest", guidance
        if progress.changes_from_release:
            return "rollback", _roll_back(progress) or END
        if guidance := _try(progress):
            return "try", guidance
        if guidance := _fix(progress):
            return "fix", guidance
        has_run_again = bool(progress.replies_since(progress.fixed_at))
        if self._diff_read_at < progress.fixed_at and not has_run_again:
            return "diff", _read_diff(progress)
        if not has_run_again:
            return "again", _run_again(progress)
        return "release", _release(progress)

    def _reset_shop(self) -> None:
        """Revert the changes of an earlier visit, so that the story can start again."""
        self._reset_draft()
        studio = self._shop.studio
        if studio.resources.require(MOBILE_APP)["appVersion"] != LAUNCH_VERSION:
            studio.edit(MOBILE_APP, {"appVersion": LAUNCH_VERSION})

    def _reset_draft(self) -> None:
        self._shop.restore_fault()
        if self._shop.window != USUAL_WINDOW:
            self._shop.edit_as_colleague(
                WINDOW_STEP, WINDOW.format(USUAL_WINDOW), self._harness.sandbox.clock()
            )


def _detour(progress: Progress, viewer: Viewer, has_usual_setup: bool) -> Guidance | None:
    """Return guidance back to the story, if the settings, person, space or app don't suit the story."""
    if not has_usual_setup:
        text = "The story needs the rule “approver”, with sign-in off."
        return Guidance(text, button="Set that up", request="restore_setup")
    if viewer.user not in APPROVERS or viewer.space != TEAM:
        text = f"The story goes on in {TEAM['displayName']}, and needs an approver."
        return Guidance(text, button="Go there as Alex", request="return")
    if progress.space_is_about_outlet:
        title = progress.shop.title
        offers = [each for each in progress.with_button("app") if title in actions_of(each)["app"]]
        text = f"This space is now about the other app, but the story needs {title}."
        return _press(offers, "app", f"Choose {title}.") or _send(progress, "/app", text)
    return None


# Each of these returns what to do next in one chapter. None means that the chapter is finished.


def _ask(progress: Progress) -> Guidance | None:
    if not progress.has_asked:
        text = "The assistant is CX Agent Studio's AI helper for your agent. Ask it how the agent works."
        return _send(progress, prompts.EXPLAIN.message, text)
    if progress.busy and not progress.is_watching:
        return Guidance(
            "The answer arrives live, with its steps. Underlined names are citations. Stop ends it."
        )
    return None


def _watch(progress: Progress) -> Guidance | None:
    if progress.investigation_thread:
        return None
    text = "Robin, a colleague, edited the draft, and an evaluation now fails. Press Investigate to ask why."
    if press := _press(progress.with_button("investigate"), "investigate", text):
        return press
    if progress.is_watching:
        return _send(
            progress, "/unwatch", "The space already follows the app. End that, to get a new digest."
        )
    text = "Point at an underlined name to see its citation. Then get a digest of recent changes."
    return _send(progress, "/watch", text)


def _try(progress: Progress) -> Guidance | None:
    if progress.shop.accepted_late_return(progress.replies_since(progress.began)):
        return None
    if not progress.shop.faulty or progress.shop.window >= DEFAULT_AGE:
        text = "The agent was changed before you saw its fault. Have Robin make the mistake again."
        return Guidance(text, button="Put the fault back", request="restore_fault")
    text = "Before you fix it, see the fault as a customer would: return a helmet delivered 95 days ago."
    return _go_ahead(progress) or _send(progress, TRY_LATE_RETURN, text, progress.investigation_thread)


def _fix(progress: Progress) -> Guidance | None:
    if not progress.shop.faulty:
        return None
    cards = progress.with_button("approve")
    thread = progress.investigation_thread
    if cards and progress.fix_awaits_approval:
        return _press(
            cards, "approve", "Nothing changes until an approver agrees. You are one: press Approve."
        )
    if any(each.thread == thread and "approve" in actions_of(each) for each in progress.messages):
        thread = ""  # a message there would wait until that other card is decided
    text = "The agent accepts a return that is far too late. Ask the assistant to fix it."
    return _send(progress, prompts.FIX.message, text, thread)


def _read_diff(progress: Progress) -> Guidance:
    reports = [each for each in progress.with_button("undo") if each.created >= progress.fixed_at]
    if not reports and progress.busy:
        return Guidance("The change is being made. Its diff follows.")
    text = (
        "This diff comes from the app's changelog, so it shows what really changed. Undo would take it back."
    )
    return Guidance(text, message=reports[0].name if reports else "", button="Next", request="diff_read")


def _run_again(progress: Progress) -> Guidance:
    text = "Press Run again, to say the same line to the fixed agent."
    return (
        _go_ahead(progress)
        or _press(progress.with_button("try_again"), "try_again", text)
        or _send(progress, TRY_LATE_RETURN, "Say the same line to the fixed agent.")
    )


def _release(progress: Progress) -> Guidance:
    text = "Every evaluation passed, and the card shows exactly what customers will get. Press Release."
    if press := _press(progress.with_button("approve_release", "Release"), "approve_release", text):
        return press
    warnings = [each for each in progress.with_button("run_evaluations") if not _is_unproven(each)]
    if press := _press(warnings, "run_evaluations", f"{_TOOL_WARNING}: press Run the evaluations."):
        return press
    text = (
        "The draft now sends late returns to staff. The mobile app runs Launch, a version from before "
        "Robin's edit that never had this rule, so release the fix."
    )
    return _release_in_progress(progress) or _send(progress, "/release mobile app", text)


def _roll_back(progress: Progress) -> Guidance | None:
    if len(progress.changes_from_release) > 1:  # the first change is the release, the second the rollback
        return None
    text = "The card shows what going back would change. Press Roll back."
    return (
        _press(progress.with_button("approve_release", "Roll back"), "approve_release", text)
        or _release_in_progress(progress)
        or _send(
            progress, "/rollback mobile app", "Customers have the fix. Now see how a release is taken back."
        )
    )


# The parts that chapters share


def _send(progress: Progress, message: str, text: str, thread: str = "") -> Guidance:
    """Offer to send a message, once the bridge has finished what it is doing."""
    if progress.busy:
        return Guidance("The reply is on its way.")
    return Guidance(text, send=message, thread=thread)


def _press(messages: list[Message], action: str, text: str) -> Guidance | None:
    """Point at a button in the first of these messages, if there are any."""
    return Guidance(text, message=messages[0].name, action=action) if messages else None


def _go_ahead(progress: Progress) -> Guidance | None:
    """Point at Go ahead, if /try is asking for confirmation before it runs a real tool."""
    return _press(progress.with_button("try_anyway"), "try_anyway", f"{_TOOL_WARNING}: press Go ahead.")


def _is_unproven(message: Message) -> bool:
    """Return whether a release's card offers to release without passing evaluations."""
    return "release_anyway" in actions_of(message)


def _release_in_progress(progress: Progress) -> Guidance | None:
    """Point at a release's card while the bridge works on it, which is when it has no button but Cancel."""
    for message in progress.with_button("cancel_release"):
        if len(message.buttons) == 1:
            return Guidance("The card shows each step as it happens.", message=message.name)
    return None
