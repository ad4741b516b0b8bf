"""Events that queue a turn: a message, Retry, Show again, and posting a document."""

from dataclasses import replace

from bridge.assistant.client import app_of
from bridge.assistant.files import is_in_own_bucket
from bridge.base.transport import Json
from bridge.chat import cards
from bridge.chat.events import Event
from bridge.chat.replies import NOTHING
from bridge.notice.model import Document, Notice, Origin, State, derived_id
from bridge.relay.lifecycle import tell_held
from bridge.store import intake, notices, sessions, spaces, turns
from bridge.store.database import Transaction
from bridge.store.turns import Kind, Request, Turn
from bridge.turn.endings import SENTENCES, Ending
from bridge.web import phrases
from bridge.web.visit import Refusal, Visit


def request_in(event: Event) -> Request | None:
    """The person's words and files, after the message that they quote."""
    words, quote = event.writing.markdown, event.quote
    titles = cards.clip(", ".join(event.drive_links), 600)
    asides = (phrases.DRIVE_LINKS.format(titles),) if titles else ()
    if quote is None or not (theirs := quote.whole().markdown):
        unseen = (phrases.QUOTE_UNSEEN,) if quote and not quote.attachments else ()
        return Request(words, event.files, asides=asides + unseen) if words or event.files else None
    by = (
        ""
        if not quote.sender or quote.sender.startswith("users/")
        else f" from {cards.clip(quote.sender, 80)}"
    )
    lines = "\n".join(f"> {line}" for line in theirs.splitlines())
    quoted = f"{'Forwarded' if quote.forwarded else 'Quoted'} message{by}:\n{lines}"
    # A card has room for only the start of a request, and that must be the person's own words.
    shown = f"{words}\n\n{quoted}".strip()
    return Request(f"{quoted}\n\n{words}".strip(), event.files, quote=shown, asides=asides)


def ask(visit: Visit, request: Request) -> Json:
    visit.require_closed_space()
    visit.require_signed_in(files=bool(request.files))
    with visit.transaction() as tx:
        visit.once(tx)
        return queue(visit, tx, session_here(visit, tx), Kind.MESSAGE, visit.origin, request)


def session_here(visit: Visit, tx: Transaction) -> str:
    session = sessions.at(tx, visit.place)
    if session and app_of(session.name) in visit.settings.app:
        return session.name
    name = new_session_name(visit, spaces.app_for(tx, visit.event.space.name, visit.settings.app))
    begin_session(visit, tx, name)
    return name


def new_session_name(visit: Visit, app: str) -> str:
    event = visit.event
    return sessions.new_name(app, visit.place, event.message, event.user.name, visit.services.runtime.now())


def begin_session(visit: Visit, tx: Transaction, name: str) -> None:
    event, space = visit.event, visit.event.space
    names_thread = space.single_user_bot_dm and space.session_state == "THREAD"
    sessions.add(
        tx, name, space=space.name, starter=event.user.name, owner=visit.owner, names_thread=names_thread
    )
    sessions.point(tx, visit.place, name)


def queue(visit: Visit, tx: Transaction, session: str, kind: Kind, origin: Origin, request: Request) -> Json:
    event = visit.event
    turn_id = derived_id(session, event.message, event.user.name, visit.target, visit.time, tx.now)
    return _enqueue(visit, tx, Turn(turn_id, session, kind, origin, request, visit.time))


def _enqueue(visit: Visit, tx: Transaction, turn: Turn) -> Json:
    """Returns the reply that says why the turn has to wait, if it does."""
    require_own_session(visit, tx, turn.session)
    intake.enqueue(tx, turn)
    line = intake.line(tx, turn.session, approvable=visit.services.approvable)
    tx.then(lambda: visit.log.info("turn_stored", "Stored a turn.", turn=turn.id, kind=turn.kind))
    ready = [other.id for other in line.ready]
    if turn.id not in ready:
        tell_held(tx, turn)
    elif ahead := ready.index(turn.id):
        return visit.private(phrases.waiting(ahead))
    else:
        visit.queued.append(turn.id)
    return NOTHING


def require_own_session(visit: Visit, tx: Transaction, name: str) -> None:
    session = sessions.find(tx, name)
    if session is None or session.removed or app_of(name) not in visit.settings.app:
        raise Refusal(phrases.STALE_BUTTON, "its session or its app is gone")
    if session.owner != visit.owner:
        raise Refusal(phrases.NOT_YOUR_SESSION, "a session that uses another's rights")


def clicked_turn(visit: Visit, tx: Transaction) -> Turn:
    turn = turns.find(tx, visit.target)
    if turn is None or turn.origin.space != visit.event.space.name:
        raise Refusal(phrases.STALE_BUTTON, "a button of no known turn")
    visit.require_control(turn.origin.asker)
    return turn


def clicked_notice(visit: Visit, tx: Transaction) -> Notice:
    notice = notices.find(tx, visit.target.partition(".")[0])
    if notice is None or notice.origin.space != visit.event.space.name:
        raise Refusal(phrases.STALE_BUTTON, "a button of no known notice")
    if notice.state is not State.OPEN:
        raise Refusal(phrases.ALREADY_SETTLED, "a settled notice", cards.paragraph(notice.outcome))
    return notice


def retry(visit: Visit, tx: Transaction) -> Json:
    turn = clicked_turn(visit, tx)
    if turn.repeated:
        raise Refusal(phrases.ALREADY_REPEATED, "a second click")
    if not (turn.request and turn.ending and Ending(turn.ending).retriable) or turn.kind is Kind.ANSWER:
        raise Refusal(phrases.STALE_BUTTON, "an expired Retry")
    turns.spend_repeat(tx, turn)
    return _repeat(visit, tx, turn, derived_id(turn.id), turn.kind, replace(turn.request, asides=()))


def show_again(visit: Visit, tx: Transaction) -> Json:
    turn = clicked_turn(visit, tx)
    if turns.find(tx, again := derived_id(turn.id, "again")):
        raise Refusal(phrases.ALREADY_REPEATED, "a second click")
    how = (SENTENCES[Ending(turn.ending)],) if turn.ending in SENTENCES else ()
    return _repeat(visit, tx, turn, again, Kind.RECALL, Request(asides=how))


def _repeat(visit: Visit, tx: Transaction, turn: Turn, new_id: str, kind: Kind, request: Request) -> Json:
    new = Turn(new_id, turn.session, kind, turn.origin, request, visit.time, baseline=turn.baseline)
    return _enqueue(visit, tx, new)


def post_document(visit: Visit, tx: Transaction) -> Json:
    notice = clicked_notice(visit, tx)
    document = notice.content
    if not (isinstance(document, Document) and is_in_own_bucket(document.uri, app_of(notice.session))):
        raise Refusal(phrases.STALE_BUTTON, "not a document")
    notices.save(tx, notice.closed(f"Posted for {visit.name}.").wiped())
    origin = origin_of_click(visit, tx, notice)
    return queue(visit, tx, notice.session, Kind.DOCUMENT, origin, Request(document=document))


def origin_of_click(visit: Visit, tx: Transaction, notice: Notice) -> Origin:
    """The turn is the clicker's."""
    origin = intake.anchored(tx, notice.origin, visit.event.user.name)
    return replace(
        origin, asker=visit.event.user.name, asker_name=visit.name, asker_email=visit.event.user.email
    )
