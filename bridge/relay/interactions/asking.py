"""Queues a turn, in the session that its place points to."""

from collections.abc import Iterable
from dataclasses import replace

from bridge.assistant.names import app_of
from bridge.base.values import Json, derived_id
from bridge.chat import cards
from bridge.chat.events import Attachment, Event
from bridge.chat.replies import NOTHING
from bridge.relay.interactions.interaction import Interaction, Refusal
from bridge.relay.interactions.restriction import MaybeRestricted
from bridge.relay.turns.crowding import RECEIVED, Congestion, congestion_for
from bridge.relay.turns.lifecycle import ready_turns
from bridge.store import intake, restrictions, sessions, turns
from bridge.store.database import Transaction
from bridge.store.turns import Origin, Request, StoredFile, Turn, TurnKind

STALE_BUTTON = "That button no longer works. Send your question again."
NOT_YOUR_SESSION = "That conversation runs with someone else's rights, so only they can do that."
QUOTE_UNSEEN = "Chat didn't give me the quoted message, so the assistant hasn't seen it."
DRIVE_LINKS = (
    "I can't open Drive files, so the assistant got only the address of {}. "
    "To share what a file holds, download it and attach the copy."
)


def stored_files(files: Iterable[Attachment]) -> tuple[StoredFile, ...]:
    refs = ((f, {"resource_name": f.attachment_data_ref.resource_name}) for f in files)
    return tuple(StoredFile(f.content_name, f.content_type, f.source, ref) for f, ref in refs)


def as_quote(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def request_in(event: Event) -> Request | None:
    """The person's words and files, after the message that they quote."""
    words, quote = event.writing.markdown, event.quote
    files = stored_files(event.files)
    titles = cards.clip(", ".join(event.drive_links), 600)
    asides = (DRIVE_LINKS.format(titles),) if titles else ()
    if quote is None or not (theirs := quote.whole().markdown):
        unseen = (QUOTE_UNSEEN,) if quote and not quote.attachments else ()
        return Request(words, files, asides=asides + unseen) if words or files else None
    named = quote.sender and not quote.sender.startswith("users/")
    by = f" from {cards.clip(quote.sender, 80)}" if named else ""
    quoted = f"{'Forwarded' if quote.forwarded else 'Quoted'} message{by}:\n{as_quote(theirs)}"
    # A card has room for only the start of a request, and that must be the person's own words.
    shown = f"{words}\n\n{quoted}".strip()
    return Request(f"{quoted}\n\n{words}".strip(), files, quote=shown, asides=asides)


def ask(interaction: Interaction, request: Request, *, afresh: bool = False) -> Json:
    interaction.require_closed_space()
    interaction.require_signed_in(files=bool(request.files))
    request = prepared(interaction, request, afresh)
    origin = interaction.origin
    if interaction.event.command:
        origin, request = streamed_on(interaction.stream_anchor, origin, request)
    with interaction.transaction() as tx:
        interaction.once(tx)
        if afresh:
            sessions.point(tx, interaction.place, None)
        session = session_here(interaction, tx, request.app)
        return queue(interaction, tx, session, TurnKind.MESSAGE, origin, request)


def streamed_on(anchor: str, origin: Origin, request: Request) -> tuple[Origin, Request]:
    """Have a turn try a stream in reply to a command, or to the message that an action was chosen on.

    Google doesn't say whether Chat allows that. If it refuses, only this turn falls back to edited messages.
    """
    return replace(origin, anchor=anchor), replace(request, by_command=True)


def prepared(interaction: Interaction, request: Request, afresh: bool = False) -> Request:
    for feature in interaction.services.features:
        request = feature.prepare(interaction, request, afresh)
    return request


def ask_on_click(interaction: Interaction, tx: Transaction, request: Request) -> Json:
    """The clicker's message, in the conversation where they clicked."""
    session = session_here(interaction, tx, request.app)
    origin = intake.anchored(tx, interaction.origin)
    return queue(interaction, tx, session, TurnKind.MESSAGE, origin, request)


def session_here(interaction: Interaction, tx: Transaction, app: str = "") -> str:
    session = sessions.at(tx, interaction.place)
    if session and app_of(session.name) in ((app,) if app else interaction.settings.app):
        return session.name
    name = new_session_name(interaction, app or interaction.default_app(tx))
    begin_session(interaction, tx, name)
    return name


def new_session_name(interaction: Interaction, app: str) -> str:
    now = interaction.services.runtime.now()
    return sessions.new_name(app, interaction.place, interaction.event.message, interaction.user, now)


def begin_session(interaction: Interaction, tx: Transaction, name: str) -> None:
    space, starter, owner = interaction.space, interaction.user, interaction.owner
    names_thread = interaction.is_direct and interaction.event.space.session_state == "THREAD"
    sessions.add(tx, name, space=space, starter=starter, owner=owner, names_thread=names_thread)
    sessions.point(tx, interaction.place, name)


def queue(
    interaction: Interaction, tx: Transaction, session: str, kind: str, origin: Origin, request: Request
) -> Json:
    event = interaction.event.message, interaction.user, interaction.target, interaction.time
    turn = Turn(derived_id(session, *event, tx.now), session, kind, origin, request, interaction.time)
    return enqueue(interaction, tx, turn)


def enqueue(interaction: Interaction, tx: Transaction, turn: Turn) -> Json:
    """Returns the reply that says why the turn has to wait. A feature that holds it says so itself."""
    wordless = turn.kind == TurnKind.ANSWER and not (turn.request and turn.request.voices)
    restriction = restrictions.find(tx, interaction.space)  # it shares the next read's round trip
    require_session(interaction, tx, turn.session, own=not wordless)
    if interaction.is_quick and restriction.first():
        raise MaybeRestricted
    congestion = Congestion.NONE  # an answer to a card is acknowledged by the change to that card
    if turn.kind != TurnKind.ANSWER:
        congestion = congestion_for(interaction.services, tx, turn)
    if turn.request:
        turn = replace(turn, request=replace(turn.request, crowded=congestion is Congestion.CROWDED))
    intake.enqueue(tx, turn)
    ready = [other.id for other in ready_turns(interaction.services, tx, turn.session)]
    if turn.id in ready[1:]:
        ahead = ready.index(turn.id)
        earlier = "message here is" if ahead == 1 else f"{ahead} messages here are"
        return interaction.private(f"Got it. I'll answer when the earlier {earlier} done.")
    if turn.id in ready:
        interaction.queued.append(turn.id)
        if congestion is not Congestion.NONE:
            return interaction.private(RECEIVED)
    return NOTHING


def require_session(interaction: Interaction, tx: Transaction, name: str, *, own: bool) -> None:
    """Nobody's words travel with another's rights."""
    session = sessions.find(tx, name)
    if session is None or session.removed or app_of(name) not in interaction.settings.app:
        raise Refusal(STALE_BUTTON, "its session or its app is gone")
    if session.owner != interaction.owner and (own or not (session.owner and interaction.owner)):
        raise Refusal(NOT_YOUR_SESSION, "a session that uses another's rights")


def clicked_turn(interaction: Interaction, tx: Transaction) -> Turn:
    turn = turns.find(tx, interaction.target)
    if turn is None or turn.origin.space != interaction.space:
        raise Refusal(STALE_BUTTON, "a button of no known turn")
    interaction.require_control(turn.origin.asker)
    return turn
