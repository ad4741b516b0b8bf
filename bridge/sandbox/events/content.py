"""Builds the parts of a test's Chat message other than text: Drive files, smart chips and forwards."""

from collections.abc import Sequence

from bridge.sandbox.base.wire import Json
from bridge.sandbox.events.people import SAM


def drive_file(title: str, content_type: str = "application/vnd.google-apps.document") -> Json:
    """Return an attachment that only the Drive API could read. For an upload, see `FakeChat.upload`."""
    reference = {"driveFileId": "sandbox-drive-file"}
    return {
        "contentName": title,
        "contentType": content_type,
        "source": "DRIVE_FILE",
        "driveDataRef": reference,
    }


def chip(title: str, uri: str, kind: str = "DRIVE_FILE") -> Json:
    """Return a smart chip (a rich link) to put in a message.

    The chip replaces the last occurrence of `title` in the message's text. A chip with an empty title is
    attached to no text.
    """
    link: Json = {"uri": uri, "richLinkType": kind}
    if kind == "DRIVE_FILE":
        # The file's id is taken to be the longest segment of the URL.
        link["driveLinkData"] = {"driveDataRef": {"driveFileId": max(uri.split("/"), key=len)}}
    return {"title": title, "richLinkMetadata": link}


def chip_annotations(text: str, chips: Sequence[Json], unit: str = "utf16") -> list[Json]:
    """Return the annotations that place the chips in the text."""
    annotations = []
    for each in chips:
        title = each["title"]
        covered = {}
        if title:
            before = text[: text.rindex(title)]
            covered = text_range(before, title, unit)
        annotations.append({"type": "RICH_LINK", **covered, "richLinkMetadata": each["richLinkMetadata"]})
    return annotations


def text_range(before: str, covered: str, unit: str) -> dict[str, int]:
    """Return the start and length of `covered`, which follows `before`, in UTF-16 units or code points."""
    return {"startIndex": _length(before, unit), "length": _length(covered, unit)}


def _length(text: str, unit: str) -> int:
    if unit == "utf16":
        return len(text.encode("utf-16-le")) // 2  # two bytes for each unit
    return len(text)


def forwarded(
    text: str,
    *,
    sender: Json = SAM,
    attachments: Sequence[Json] = (),
    formatted: str | None = None,
    chips: Sequence[Json] = (),
) -> Json:
    """Return a forwarded message.

    It comes from a space that the app is not in, so only its snapshot can be read.
    """
    snapshot = {
        "sender": sender["displayName"],
        "text": text,
        "formattedText": text if formatted is None else formatted,
        "annotations": chip_annotations(text, chips),
        "attachments": list(attachments),
    }
    return {
        "name": "spaces/Elsewhere/messages/Old.Old",
        "quoteType": "FORWARD",
        "quotedMessageSnapshot": {key: value for key, value in snapshot.items() if value},
        "forwardedMetadata": {"space": "spaces/Elsewhere", "spaceDisplayName": "Elsewhere"},
    }
