"""What must hold at the end of every schedule, judged by what the fakes saw."""

import logging
import re

from bridge.sandbox.events import ALEX
from tests.simulation import release_promises, studio_promises
from tests.simulation.answers import WORD
from tests.simulation.release_schedule import ReleaseSchedule
from tests.simulation.schedule import Schedule, Violation, require
from tests.simulation.scheduler import NeverRests
from tests.simulation.studio_schedule import StudioSchedule

REPEAT, AGAIN, OFFER = "may repeat", "Shown again", "didn't confirm"
STOPPED, FAILED, UNSURE, RECOVERED = "Stopped", "Reference:", "can't tell whether", "assistant's history"
NOT_RECEIVED, SIGNED_OUT = "was not received", "sign-in has ended"

# Of the scheduler's units of work. Few schedules take even a fiftieth of it.
MAX_WORK = 3_000_000


class _Bugs(logging.Handler):
    def __init__(self):
        super().__init__(logging.ERROR)
        self.errors = []

    def emit(self, record):
        if record.exc_info:
            self.errors.append(record.exc_info[1])


def is_studio(seed):
    return seed % 5 == 4


def is_release(seed):
    return seed % 10 == 8


def _story_and_promises(seed):
    if is_release(seed):
        return ReleaseSchedule, release_promises.check
    if is_studio(seed):
        return StudioSchedule, studio_promises.check
    return Schedule, _check


def run_and_check(seed, **store):
    """Returns the schedule, or raises Violation with its seed."""
    bugs, logger = _Bugs(), logging.getLogger("bridge")
    logger.addHandler(bugs)
    story, check = _story_and_promises(seed)
    schedule = story(seed, **store)
    schedule.world.scheduler.work_left = MAX_WORK
    try:
        with schedule.world:
            try:
                schedule.play()
            finally:
                if bugs.errors:
                    raise bugs.errors[0]
            check(schedule)
    except (Exception, NeverRests) as error:
        raise Violation(f"seed {seed}: {type(error).__name__}: {error}", schedule) from error
    finally:
        logger.removeHandler(bugs)
    return schedule


def _check(schedule):
    world = schedule.world
    _rules_were_kept(world, schedule)
    if schedule.removed:
        require(
            not world.rows("SELECT 1 FROM turns UNION SELECT 1 FROM sessions"), "rows outlive the removal"
        )
        return
    _nothing_is_left_open(world, schedule)
    turns = world.rows("SELECT * FROM turns ORDER BY position")
    require(sum(turn["stop"] for turn in turns) <= len(schedule.stops), "one Stop hit two turns")
    for asked in schedule.asked:
        _was_taken_once(schedule, asked, turns)
    messages = [(schedule.turn_of(message), message) for message in world.chat.app_messages()]
    for turn in turns:
        if turn["ending"] != "discarded":
            _was_answered(schedule, turn, [message for owner, message in messages if owner == turn["id"]])
    _cards_were_answered_once(schedule)
    _operations_were_reported_once(schedule)
    if schedule.signs_in:
        _sign_ins_were_honoured(schedule)


def _rules_were_kept(world, schedule):
    late = world.late_calls
    for call in (
        world.chat.refusals + world.assistant.refusals + (world.tasks.refusals if world.tasks else [])
    ):
        # Google has no fence: a call that lands late can't know what happened meanwhile, nor others of it.
        crowded = call.status == 429 and any(
            o.space == call.space and abs(o.time - call.time) < 1 for o in late
        )
        outdated = any(call is other for other in late) and "bytes" not in call.reason
        require(crowded or outdated, f"refused: {call}")
    require(not any(turn.overlapped for turn in world.assistant.turns), "two turns ran at once in a session")
    for message in world.chat.app_messages():
        require(not message.mentions, f"{message.name} mentions someone")
        cited = set(re.findall(r'<chat-citation data-id="(\w+)"', message.text))
        require(
            cited <= message.citations.keys() and not message.literal_tags, "a citation shows as raw markup"
        )


def _nothing_is_left_open(world, schedule):
    known = {row["name"] for row in world.rows("SELECT name FROM streams WHERE turn IS NOT NULL")}
    for stream in world.chat.streams:
        if stream.name in known:
            require(stream.state != "open", f"{stream.name} is left open")
            hindered = stream.name in schedule.ended_early or schedule.mishaps or _had_faults(world.chat)
            require(stream.state != "expired" or hindered, f"{stream.name} was left to expire")
        else:
            require(not stream.text, "a stream whose name was lost holds text")
    for message in world.chat.app_messages():
        spinning = "⏳" in f"{message.text}{message.cards}" or any(
            button["text"] == "Stop" for button in message.buttons
        )
        require(not spinning, f"{message.name} still shows progress")


def _had_faults(service):
    return any(call.cause == "injected" for call in service.calls)


def _clicked(schedule, label):
    return [click for click in schedule.clicks if click.label == label]


def _was_taken_once(schedule, asked, turns):
    world = schedule.world
    played = [turn for turn in world.assistant.turns if turn.message == asked.text]
    retries = [click for click in _clicked(schedule, "Retry") if click.message.space == asked.space["name"]]
    require(len(played) <= 1 + len(retries), f"{asked.text} reached the assistant twice")
    if not any(abs(turn["asked_at"] - asked.time) < 1e-5 for turn in turns):
        told = any(NOT_RECEIVED in m.text for m in world.chat.app_messages() if m.synchronous)
        prompts = sum(prompt.event == asked.event for prompt in world.chat.prompts)
        told = told or prompts > schedule.came_back.count(asked.event)  # Chat still shows one
        require(told and not played, f"{asked.text} was dropped in silence")


def _was_answered(schedule, turn, messages):
    world, name = schedule.world, f"turn {turn['id']}"
    played = [
        (n, played) for n, played in enumerate(world.assistant.turns) if world.played_by[played] == turn["id"]
    ]
    require(len(played) <= 1, f"{name} reached the assistant twice")
    require(messages, f"{name} got no reply")
    require(all(turn["thread"] in ("", message.thread) for message in messages), "a reply left its thread")

    def says(phrase):
        return any(phrase in message.text for message in messages)

    streams = [stream for stream in world.chat.streams if schedule.turn_of_stream(stream.name) == turn["id"]]
    unsure_of_a_stream = any(
        call.method == "streams.delete"
        and call.status in (400, 404)
        and call.request.path.endswith(stream.name)
        for call in world.chat.calls
        for stream in streams
    )
    stopped = any(meant_for(turn) for meant_for in schedule.stops)
    troubled = schedule.mishaps or schedule.sign_outs or world.late_calls or _had_faults(world.assistant)
    require(unsure_of_a_stream or not (says(REPEAT) or says(OFFER)), "a doubt was announced without cause")
    require(troubled or not says(UNSURE), "a doubt about the request was announced without cause")
    require(stopped or turn["kind"] == "recall" or not says(STOPPED), f"{name} was stopped by another's Stop")
    require(not says("Correction"), "an answer was corrected without cause")
    # A presumed commit is wrong only when Chat ended that very stream early.
    gap_excused = says(OFFER) and any(stream.state == "expired" for stream in streams)
    told = says(STOPPED) or says(FAILED) or gap_excused
    require(played or told or turn["kind"] == "recall", f"{name} was never sent, and nobody was told")

    for number, at_assistant in played:
        given_up = says(STOPPED) or says(UNSURE) or gap_excused or (schedule.sign_outs and says(SIGNED_OUT))
        require(given_up or not at_assistant.cancel_hit, f"a cancel hit {name}")
        reached, written = (
            _words_in_order(number, messages, gap_excused),
            len(WORD.findall(at_assistant.text)),
        )
        completed = at_assistant.ending == "completed"
        # After a sign-out, a successor can't read a failed turn's text again. It can only say that it failed.
        unreadable = schedule.sign_outs and schedule.mishaps and not completed and says(FAILED)
        if not (given_up or unreadable):
            require(reached == written, f"{name} shows {reached} of {written} words")
            require(completed or says(FAILED) or says(RECOVERED), "a partial answer is unmarked")
        require(
            not (completed and written and says(FAILED)) or troubled, f"{name} is wrongly marked as failed"
        )
        strangers = {int(owner) for message in messages for owner, _ in WORD.findall(message.text)} - {number}
        require(not strangers, f"{name} shows another turn's words")


def _cards_were_answered_once(schedule):
    world = schedule.world
    for answer in world.assistant.answers:
        context = answer.card.request["context"]
        labels = {"approved": ["Approve"], "declined": ["Decline"]}.get(
            answer.kind, ["Send instruction", "Send answers", "Skip"]
        )
        clicks = [
            click for label in labels for click in _clicked(schedule, label) if context in click.showing
        ]
        require(clicks, f"an answer reached {context}, on which nobody gave it")
        require(
            answer.kind != "approved" or any(click.user is schedule.approver for click in clicks),
            "approved by a non-approver",
        )
        require(
            not answer.stale or answer.card.outcome == "expired", f"{context} was answered twice or too late"
        )
    for card in world.assistant.cards:
        context = card.request["context"]
        posted = [each for each in world.chat.app_messages() if context in f"{each.readable}{each.cards}"]
        require(len(posted) <= 1, f"{context} was posted twice")
        alone = sum(other.turn.session == card.turn.session for other in world.assistant.cards) == 1
        if posted and alone and card.outcome == "spent" and not card.request.get("questions"):
            causes = ("chose to send", "expired", "never reached", "refused that", "can't tell")
            require(any(cause in posted[0].text for cause in causes), f"a message spent {context} unasked")
        if posted and card.outcome in ("approved", "declined"):
            require(card.outcome.capitalize() in posted[0].text, f"{context} doesn't show its outcome")
    forms = [turn.message for turn in world.assistant.turns if turn.message.startswith("> Form")]
    require(len(forms) <= len(set(forms)) + len(_clicked(schedule, "Retry")), "a form was answered twice")


def _operations_were_reported_once(schedule):
    world = schedule.world
    for operation in world.assistant.operations:
        require(
            len(operation.reports) <= 1 + len(_clicked(schedule, "Retry")),
            f"{operation.name} was reported twice",
        )
        require(all(report.time >= operation.ends for report in operation.reports), "reported before its end")
    notes = [f"{message.text}{message.cards}" for message in world.chat.app_messages()]
    require(not any("is running" in note for note in notes), "an operation still shows as running")
    ended = sum(
        bool(re.search(r"The (evaluation|background job) (has finished|failed)", note)) for note in notes
    )
    require(
        len(world.rows("SELECT 1 FROM turns WHERE kind = 'report'")) >= ended, "an operation went unreported"
    )


def _sign_ins_were_honoured(schedule):
    callers = {call.caller for call in schedule.world.assistant.calls if call.applied}
    require(callers <= {ALEX["email"]}, "the assistant was called with another's rights")
    if schedule.waiting_for_sign_in():
        require(not schedule.is_signed_in(), "something still waits for a sign-in that has happened")
        told = any(OFFER in message.text for message in schedule.world.chat.app_messages())
        require(told, "something waits for a sign-in that was never offered")


def _words_in_order(turn, messages, gap_excused):
    """Returns how many of the turn's words were shown."""
    expected = reached = 0
    for message in messages:
        words = [int(word) for owner, word in WORD.findall(message.text) if int(owner) == turn]
        if REPEAT in message.text or AGAIN in message.text:
            expected = min(expected, words[0]) if words else expected
        if not words:
            continue
        require(words == list(range(words[0], words[-1] + 1)), f"{message.name} has words out of order")
        require(words[0] >= expected, f"{message.name} repeats words unmarked")
        require(words[0] <= reached or gap_excused, f"words are missing before {message.name}")
        expected = words[-1] + 1
        reached = max(reached, expected)
    return reached
