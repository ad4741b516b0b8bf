"""Uploads people's files to the assistant's Cloud Storage bucket, and downloads its documents."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from bridge.base.transport import Call, Download, Transport

STORAGE = "https://storage.googleapis.com"
MAX_FILES = 5
UPLOAD_SECONDS = 60

# The file extensions that the assistant accepts, each with its MIME type and then that type's aliases.
_BINARY = {
    "pdf": "application/pdf application/x-pdf",
    "png": "image/png image/x-png",
    "jpg": "image/jpeg image/jpg image/pjpeg",
    "jpeg": "image/jpeg image/jpg image/pjpeg",
    "wav": "audio/wav audio/x-wav audio/wave audio/vnd.wave",
    "ogg": "audio/ogg application/ogg",
    "zip": "application/zip application/x-zip-compressed application/x-zip",
}
_TEXT = {
    "txt": "text/plain",
    "md": "text/markdown text/x-markdown",
    "json": "application/json",
    "csv": "text/csv application/csv",
    "html": "text/html",
    "js": "text/javascript application/javascript application/x-javascript",
    "xml": "text/xml application/xml",
    "rtf": "application/rtf text/rtf",
    "css": "text/css",
}
_TYPES = {extension: types.split() for extension, types in (_BINARY | _TEXT).items()}
# Other text files are sent as .txt. Browsers give many of them no type, or a wrong one: video for `.ts`.
_TEXT_NAME = re.compile(
    r".*\.(ya?ml|toml|ini|cfg|conf|config|properties|env|jsonl|ndjson|json[5c]|tsv|log|out|har|srt|vtt|text"
    r"|markdown|mdx|rst|adoc|tex|htm|ssml|xsd|svg|diff|patch|prompt|j2|jinja2?|tmpl|proto|textproto|txtpb|pbtxt"
    r"|graphql|gql|sql|tf|tfvars|hcl|http|feature|lock|pyi?|ipynb|[cm]js|jsx|tsx?|go|java|kt|rb|rs|php|swift"
    r"|cs|cc|cpp|[ch]|sh|bash|zsh|ps1|bat|gitignore)(\.\d+)?"  # a rotated log ends in a number
    r"|dockerfile|makefile|procfile|readme|license|changelog",
    re.DOTALL,
)
_TEXT_TYPE = re.compile(
    r"text/.+|.+\+(json|xml|yaml)"
    r"|application/(x-)?(yaml|toml|ndjson|jsonl|jsonlines|sql|sh|shellscript|python|typescript|graphql)"
)
KINDS = "PDF, PNG, JPEG, WAV, OGG, ZIP and text files"


class Readable(NamedTuple):
    """How a file is uploaded, so that the assistant accepts it."""

    name: str  # with an extension that the assistant accepts
    content_type: str
    megabytes: int  # the size limit


def as_readable(name: str, content_type: str) -> Readable | None:
    """Choose a file's name, type and size limit, or return None if the assistant can't read its kind."""
    given_type = content_type.partition(";")[0].strip().lower()
    _, dot, extension = name.lower().rpartition(".")
    extension = extension if dot else ""
    # A *kind* is an extension that the assistant accepts. One type can have two: "jpg" and "jpeg".
    kinds_of_type = [kind for kind, types in _TYPES.items() if given_type in types]
    has_binary_type = any(kind in _BINARY for kind in kinds_of_type)
    has_other_text_type = not kinds_of_type and _TEXT_TYPE.fullmatch(given_type)
    # A binary MIME type outranks the file's extension. Otherwise the extension decides, and then the type.
    if has_binary_type and extension not in kinds_of_type:
        kind = kinds_of_type[0]
    elif extension in _TYPES:
        kind = extension
    elif _TEXT_NAME.fullmatch(name.lower()) or has_other_text_type:
        kind = "txt"
    elif kinds_of_type:
        kind = kinds_of_type[0]
    else:
        return None
    if kind != extension:
        name = f"{name or 'file'}.{kind}"
    standard_type, *_aliases = _TYPES[kind]
    return Readable(name, standard_type, megabytes=500 if kind == "zip" else 20)


def default_bucket(app: str, id_of: Callable[[str], str] = str) -> str:
    """Return the name of the bucket in which CX Agent Studio's console keeps an app's attachments.

    The name contains the project's id. `id_of` converts a project's number to its id, if the caller can; the
    default, `str`, converts nothing. If only the number is known, this returns "", since anyone could own a
    bucket that is named after the number.
    """
    _, project, _, location, *_ = app.split("/")
    project = id_of(project)
    return "" if project.isdecimal() else f"{project}-agent-assist-artifacts-{continent(location)}"


def continent(location: str) -> str:
    """Return the multi-region, "eu" or "us", to use for a Google Cloud location."""
    return "eu" if location.lower().startswith("eu") else "us"


class Storage:
    """A client for Cloud Storage."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def upload(
        self, bucket: str, name: str, content_type: str, content: Callable[[], Iterator[bytes]]
    ) -> str:
        """Upload an object, and return its URI. An interrupted upload leaves no object.

        `content` is a function that returns the bytes, so that a retry can read them again.
        """
        call = Call(
            "POST",
            f"{STORAGE}/upload/storage/v1/b/{bucket}/o",
            # With "ifGenerationMatch" at 0, the upload fails rather than replace an existing object.
            query={"uploadType": "media", "name": name, "ifGenerationMatch": "0"},
            headers={"Content-Type": content_type},
            upload=content,
            seconds=UPLOAD_SECONDS,
        )
        self._transport.call(call)
        return f"gs://{bucket}/{name}"

    def download(self, uri: str) -> Download:
        """Start downloading the object at a gs:// URI."""
        bucket, _, name = uri.removeprefix("gs://").partition("/")
        url = f"{STORAGE}/storage/v1/b/{quote(bucket, safe='')}/o/{quote(name, safe='')}"
        return self._transport.download(Call("GET", url, query={"alt": "media"}))
