"""The switches of the fake Chat."""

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
    reading_approved: bool = True  # by an administrator, for chat.app.messages.readonly
    restricted: bool = False  # by an administrator: events arrive, but every write gets 403

    # How stream calls are refused when the project is not in the Developer Preview.
    preview: Literal["enrolled", "403", "404", "404_html", "400", "501"] = "enrolled"
    # The error for a chunk token that is not the current one.
    wrong_token: Literal["INVALID_ARGUMENT", "FAILED_PRECONDITION", "ABORTED"] = "INVALID_ARGUMENT"
    # An applied append, sent again with its old token.
    repeated_append: Literal["refused", "replayed"] = "refused"
    # The token of a stream call that got 429 or 5xx. "applied": a 5xx is applied, a 429 spends the token.
    failed_call_token: Literal["kept", "spent", "applied"] = "kept"
    # A call after expiry, commit or delete.
    ended_stream: Literal["NOT_FOUND", "FAILED_PRECONDITION"] = "NOT_FOUND"
    # Whether the text of a stream that expires is left as a message.
    expired_content: Literal["vanishes", "stays"] = "vanishes"
    # Whether a patch of a stream's chunks also replaces its steps and citations.
    patch_replaces: Literal["everything", "text"] = "everything"
    # An append with no chunks, or a chunk with empty text.
    empty_chunks: Literal["refused", "accepted"] = "refused"
    commit_without_text: Literal["refused", "accepted"] = "refused"
    # A commit-only chunk sent earlier, or a citation without Markdown.
    misplaced_chunk: Literal["refused", "dropped"] = "refused"
    # A citation tag that arrives before its citation, or split over chunks.
    loose_citation_tag: Literal["literal", "words", "refused"] = "literal"
    # What counts towards a message's size limit, and whether a stream is measured before its commit.
    size_counts: Literal["everything", "text_and_cards", "only_at_commit"] = "everything"
    # What a limit in characters counts.
    length_unit: Literal["utf16", "code_points"] = "utf16"
    # Stream calls and the space's quota. "per_minute" lets all writes come in bursts.
    stream_quota: Literal["no_burst", "per_minute", "exempt"] = "no_burst"
    # The scope within which only one stream may be open.
    one_stream_per: Literal["space", "thread", "message", "unlimited"] = "space"
    # A stream in an unthreaded space, a group chat or a GROUPED_MESSAGES space.
    unthreaded_stream: Literal["FAILED_PRECONDITION", "INVALID_ARGUMENT", "works"] = "FAILED_PRECONDITION"
    # A stream anchored on a slash command, the app's own message, a deleted one, or one not meant for it.
    odd_anchor: Literal["400", "403", "404", "works"] = "400"
    # "late": 404 for the first second after the event.
    anchor_readable: Literal["at_once", "late"] = "at_once"
    # How much of a stream the reply to a stream call repeats.
    stream_reply_fields: Literal["fewest", "everything"] = "fewest"
    # A patch of citations and sources. "refused": 400 if the mask names them. "applied": set with the text.
    elements_in_patch: Literal["refused", "applied", "ignored"] = "refused"
    reused_message_id: Literal["ALREADY_EXISTS", "INVALID_ARGUMENT"] = "ALREADY_EXISTS"
    # Whose markup syntax a synchronous reply is read in.
    reply_markup: Literal["app_setting", "reply"] = "app_setting"
    # The app's setting, which also applies to calls that name no syntax.
    app_markup: Literal["chat", "markdown"] = "chat"
    private_accessory_widgets: Literal["refused", "accepted"] = "refused"
    # A sign-in prompt in reply to an event that has no return URL, such as a click.
    prompt_without_return: Literal["refused", "shown"] = "refused"
    # Whether a download says its size in advance.
    media_length: Literal["absent", "sent"] = "absent"
    # Which of Google's two known sentences explains an administrator's restriction.
    restriction_wording: Literal["restricts", "must_allow"] = "restricts"
    # Reading the app's own message, such as a committed answer, with the chat.bot scope.
    own_message_read: Literal["works", "403"] = "works"
    # Patching the message that a committed stream became.
    committed_patch: Literal["works", "403"] = "works"
    # What such a patch does to the message's steps, citations and sources.
    patched_extras: Literal["dropped", "kept"] = "dropped"
    # Asking for a space's member by email, and not by id.
    member_by_email: Literal["403", "works"] = "403"
