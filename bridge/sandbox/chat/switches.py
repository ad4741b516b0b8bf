"""Defines the switches of the fake Chat: options with which a test chooses how the fake behaves.

Many switches concern streams. A stream is a message that an app writes in chunks and then commits. It replies
to an existing message, called its anchor. Each call on a stream returns a chunk token, which the next call
must present.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass
class ChatSwitches:
    """Sets Chat's limits, and chooses a behaviour wherever Google's documents are silent.

    The first value of each `Literal` is its default. A value such as "403" means a refusal with that status.
    """

    # Documented limits.
    writes_per_second: float = 1.0
    project_writes_per_minute: int = 3000
    stream_seconds: float = 300.0
    page_size: int = 1000  # the most messages in a page, whatever was asked for
    reading_approved: bool = True  # whether an administrator has approved chat.app.messages.readonly
    # Whether an administrator has restricted the app. Events still arrive, but every write gets a 403.
    restricted: bool = False

    # How stream calls are refused when the project is not in the Developer Preview.
    preview: Literal["enrolled", "403", "404", "404_html", "400", "501"] = "enrolled"
    # The error for a chunk token that is not the current one.
    wrong_token: Literal["INVALID_ARGUMENT", "FAILED_PRECONDITION", "ABORTED"] = "INVALID_ARGUMENT"
    # The response to a retry of a successful append. "replayed" returns the first reply again.
    repeated_append: Literal["refused", "replayed"] = "refused"
    # Whether a chunk token is still valid ("kept") or not ("spent") after its call got a 429 or 5xx. With
    # "applied", a call that got a 5xx took effect anyway, and a 429 invalidates the token.
    failed_call_token: Literal["kept", "spent", "applied"] = "kept"
    # The error for a call on a stream that has expired, or has been committed or deleted.
    ended_stream: Literal["NOT_FOUND", "FAILED_PRECONDITION"] = "NOT_FOUND"
    # Whether the text of a stream that expires is left as a message.
    expired_content: Literal["vanishes", "stays"] = "vanishes"
    # Whether a patch of a stream's chunks also replaces its steps and citations.
    patch_replaces: Literal["everything", "text"] = "everything"
    # The response to an append with no chunks, or to a chunk with empty text.
    empty_chunks: Literal["refused", "accepted"] = "refused"
    commit_without_text: Literal["refused", "accepted"] = "refused"
    # The response to a card, button or source sent before the commit, or to a citation without Markdown.
    misplaced_chunk: Literal["refused", "dropped"] = "refused"
    # How Chat treats a citation tag that arrives before its citation, or is split across chunks. "literal"
    # shows the raw tag, and "words" shows only the text inside the tag.
    loose_citation_tag: Literal["literal", "words", "refused"] = "literal"
    # What counts towards a message's size limit, and whether a stream is measured before its commit.
    size_counts: Literal["everything", "text_and_cards", "only_at_commit"] = "everything"
    # The unit in which limits on characters are measured.
    length_unit: Literal["utf16", "code_points"] = "utf16"
    # How the space's write quota is enforced. "no_burst" requires a gap between writes, "per_minute" allows
    # bursts, and "exempt" doesn't count stream calls.
    stream_quota: Literal["no_burst", "per_minute", "exempt"] = "no_burst"
    # The scope within which only one stream may be open.
    one_stream_per: Literal["space", "thread", "message", "unlimited"] = "space"
    # The response to opening a stream in an unthreaded space, a group chat or a GROUPED_MESSAGES space.
    unthreaded_stream: Literal["FAILED_PRECONDITION", "INVALID_ARGUMENT", "works"] = "FAILED_PRECONDITION"
    # The response when the anchor is a slash command, the app's own message, a deleted message, or a message
    # that didn't invoke the app.
    odd_anchor: Literal["400", "403", "404", "works"] = "400"
    # When a new message can serve as an anchor. "late" gives a 404 for the first second after the event.
    anchor_readable: Literal["at_once", "late"] = "at_once"
    # How many of a stream's fields the reply to a stream call includes.
    stream_reply_fields: Literal["fewest", "everything"] = "fewest"
    # How a patch treats a message's citations and sources. "refused" gives a 400 if the update mask names
    # them, and "applied" updates them together with the text.
    elements_in_patch: Literal["refused", "applied", "ignored"] = "refused"
    reused_message_id: Literal["ALREADY_EXISTS", "INVALID_ARGUMENT"] = "ALREADY_EXISTS"
    # Whether the app's HTTP response to an event can name its own markup syntax, or the app's setting
    # applies.
    reply_markup: Literal["app_setting", "reply"] = "app_setting"
    # The markup syntax in the app's settings, which also applies to calls that name no syntax.
    app_markup: Literal["chat", "markdown"] = "chat"
    private_accessory_widgets: Literal["refused", "accepted"] = "refused"
    # The response when an app asks for a sign-in after an event that has no return URL, such as a click.
    prompt_without_return: Literal["refused", "shown"] = "refused"
    # Whether a download says its size in advance.
    media_length: Literal["absent", "sent"] = "absent"
    # Which of Google's two known sentences explains an administrator's restriction.
    restriction_wording: Literal["restricts", "must_allow"] = "restricts"
    # Whether the app can read its own message, such as a committed answer, with the chat.bot scope.
    own_message_read: Literal["works", "403"] = "works"
    # Whether the app can patch the message that a committed stream became.
    committed_patch: Literal["works", "403"] = "works"
    # What such a patch does to the message's steps, citations and sources.
    patched_extras: Literal["dropped", "kept"] = "dropped"
    # Whether the app can look up a space's member by email instead of by id.
    member_by_email: Literal["403", "works"] = "403"
