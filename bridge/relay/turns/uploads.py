"""Streams a message's attachments from Chat to the assistant's bucket in Cloud Storage.

No file is held in memory. A file that can't be passed on is skipped with a `Remark`, which is a sentence
shown under the answer. This runs as part of a turn (one request to the assistant), whose `Channel` takes
progress updates and raises an exception from its checks if the turn is stopped.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from bridge.assistant import events, files
from bridge.assistant.names import app_of
from bridge.base.errors import GoogleError
from bridge.chat.cards import clip
from bridge.model.turns import StoredFile, Turn
from bridge.relay.services import RelayServices
from bridge.relay.turns.channel import Channel, pauses
from bridge.turn.answer import Remark

ATTEMPTS = 3
MAX_NAMED = 20  # this many skipped files get a remark each, and the rest share one
MAX_SHOWN_NAME_CHARACTERS = 80
MAX_STORED_NAME_CHARACTERS = 120


class _Skip(Exception):
    """A file can't be passed on. The message completes the sentence "I couldn't pass on FILE: "."""


class _RetriableSkip(_Skip):
    """A file couldn't be passed on for a reason unrelated to the file, so another try may work."""


def upload_files(
    services: RelayServices, turn: Turn, attachments: Sequence[StoredFile], channel: Channel
) -> tuple[list[str], list[Remark]]:
    """Upload the files. Returns the URIs of those that arrived, and a sentence on each that didn't."""
    uris: list[str] = []
    skipped = []
    names = [
        clip(attachment.content_name, MAX_SHOWN_NAME_CHARACTERS) or "a file" for attachment in attachments
    ]
    counts = Counter(names)
    for number, attachment in enumerate(attachments):
        try:
            if len(uris) == files.MAX_FILES:
                raise _Skip(f"the assistant takes {files.MAX_FILES} files a message")
            uris.append(_upload(services, turn, number, attachment, channel))
        except _Skip as reason:
            name = names[number]
            if counts[name] > 1:
                name += f" (attachment {number + 1})"
            is_transient = isinstance(reason, _RetriableSkip)
            skipped.append(Remark(f"I couldn't pass on {name}: {reason}.", transient=is_transient))
    if rest := skipped[MAX_NAMED:]:
        more = f"{len(rest)} more files weren't passed on."
        skipped[MAX_NAMED:] = [Remark(more, transient=any(remark.transient for remark in rest))]
    return uris, skipped


def _upload(
    services: RelayServices, turn: Turn, number: int, attachment: StoredFile, channel: Channel
) -> str:
    """Upload the message's attachment with that index, and return its URI. Raises _Skip if it can't."""
    name = attachment.content_name.strip()
    resource = attachment.attachment_data_ref["resource_name"]
    if attachment.source == "DRIVE_FILE":
        raise _Skip("I can't open Drive files, so download it and attach the copy")
    file = files.as_readable(name, attachment.content_type)
    if not file:
        raise _Skip(f"the assistant reads only {files.KINDS}")
    if not resource:
        raise _Skip("Chat offers no way to fetch it")
    bucket = services.settings.bucket or files.default_bucket(app_of(turn.session))
    if not bucket:
        raise _RetriableSkip("I have no place to put it until whoever runs this Chat app sets BRIDGE_BUCKET")
    # Keep only safe characters, and clip the name from the left so that its extension survives.
    safe_name = re.sub(r"[^\w.-]+", "_", file.name)[-MAX_STORED_NAME_CHARACTERS:]
    path = f"agent-assist-uploads/{turn.id}/{number}/{safe_name}"

    def content() -> Iterator[bytes]:
        size = 0
        try:
            download = services.chat.download(resource)
            try:
                for chunk in download.chunks:
                    channel.raise_if_dismissed()
                    size += len(chunk)
                    if size > file.megabytes * 1024 * 1024:
                        raise _Skip(f"it is larger than {file.megabytes} MB")
                    yield chunk
            finally:
                download.close()
        except GoogleError as error:
            if error.transient:
                raise
            channel.trouble("media", error)
            raise _Skip("Chat wouldn't give it to me") from None

    channel.deliver(events.Status(message=f"Passing on {name}"))
    for pause in islice(pauses(), ATTEMPTS):
        try:
            return services.storage.upload(bucket, path, file.content_type, content)
        except GoogleError as error:
            if error.code == 412:  # the object exists, so an earlier attempt succeeded
                return f"gs://{bucket}/{path}"
            advice = "Check the bucket, or set BRIDGE_BUCKET."
            channel.log.warning("upload_failed", advice, bucket=bucket, **error.for_log())
            if not error.transient:
                reason = f"the bucket for uploads is missing or closed to me (reference {turn.id})"
                raise _RetriableSkip(reason) from None
        channel.pause(pause)
    raise _RetriableSkip(f"the transfer kept failing (reference {turn.id})")
