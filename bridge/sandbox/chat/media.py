"""Holds the files that people attach to messages in the fake Chat, and implements media.download."""

import mimetypes
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from bridge.sandbox.base.wire import Json, Refusal, Reply, Request
from bridge.sandbox.chat.switches import ChatSwitches

BROWSER_PATH = "/api/get_attachment_url"

_BLOCK = bytes(range(256)) * 256  # 64 KiB: the size of a download's chunks, and the filler for made-up files


@dataclass
class Upload:
    """A file that a person attached."""

    content: bytes | int  # the bytes, or a size whose bytes are made up as they are read
    content_type: str
    cut_after: int | None = None  # a download breaks off after this many bytes
    deleted: bool = False
    bytes_read: int = 0  # over all downloads

    @property
    def size(self) -> int:
        """The file's size in bytes."""
        return self.content if isinstance(self.content, int) else len(self.content)

    def chunks(self) -> Iterator[bytes]:
        """Yield the file's bytes, and raise ConnectionResetError if the download is set to break off."""
        end = self.size if self.cut_after is None else min(self.size, self.cut_after)
        for start in range(0, end, len(_BLOCK)):
            stop = min(end, start + len(_BLOCK))
            self.bytes_read += stop - start
            yield _BLOCK[: stop - start] if isinstance(self.content, int) else self.content[start:stop]
        if end < self.size:
            raise ConnectionResetError("The download broke off.")


class Media:
    """Holds the uploaded files."""

    def __init__(self, switches: ChatSwitches) -> None:
        self.uploads: dict[str, Upload] = {}  # by resource name
        self._switches = switches

    def add(self, filename: str, content: bytes | int, content_type: str, cut_after: int | None) -> Json:
        """Store a file, and return the attachment that refers to it."""
        token = f"file{len(self.uploads) + 1}"
        name = f"Opaque/{token}=="  # real names are base64, slashes and padding included
        content_type = content_type or mimetypes.guess_type(filename)[0] or "application/octet-stream"
        self.uploads[name] = Upload(content, content_type, cut_after)
        return {
            "contentName": filename,
            "contentType": content_type,
            "source": "UPLOADED_CONTENT",
            "attachmentDataRef": {"resourceName": name},
            "downloadUri": f"https://chat.google.com{BROWSER_PATH}?attachment_token={token}",
        }

    def download(self, name: str, request: Request) -> Reply:
        """Answer media.download."""
        if request.query.get("alt") != "media":
            raise Refusal(400, "A download needs alt=media.")
        upload = self.uploads.get(unquote(name))
        if upload is None or upload.deleted:
            raise Refusal(404, f"No media {name}.", cause="circumstance" if upload else "earned")
        headers = {"Content-Type": upload.content_type}
        if self._switches.media_length == "sent":
            headers["Content-Length"] = str(upload.size)
        return Reply(200, body="", headers=headers, chunks=upload.chunks())
