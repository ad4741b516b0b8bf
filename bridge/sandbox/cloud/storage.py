"""Fakes the parts of Cloud Storage's JSON API that upload attachments and download the assistant's files.

A `Refusal` with `cause="circumstance"` is an error that even a correct client can get. `call.space` is the
bucket named in the request's path.
"""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, Never
from urllib.parse import unquote

from bridge.sandbox.base.service import CLOUD_SCOPE, Call, Route, Service, TokenCheck
from bridge.sandbox.base.wire import Clock, Json, Refusal, Reply, Request

KEPT_BYTES = 2**20  # for an object larger than this, only the size and digest are kept
UPLOAD_PREFIX = "/upload/storage/"

_CONSOLE_BUCKET = re.compile(r"[a-z][a-z0-9-]+-agent-assist-artifacts-(us|eu)")
_CREATE = "storage.objects.create"
_PERMISSIONS = {
    "all": (
        *(f"storage.objects.{verb}" for verb in ("create", "delete", "get", "list", "update")),
        *(f"storage.buckets.{verb}" for verb in ("get", "update", "getIamPolicy", "setIamPolicy")),
    ),
    "create_only": (_CREATE,),
    "none": (),
}
_REASONS = {400: "invalid", 401: "authError", 403: "forbidden", 404: "notFound", 412: "conditionNotMet"}


@dataclass
class StorageSwitches:
    """Whether the bucket exists, and what the caller may do in it."""

    bucket: Literal["exists", "missing"] = "exists"
    # "create_only" is the Object Creator role, which can neither overwrite nor read the bucket.
    permission: Literal["all", "create_only", "none"] = "all"


@dataclass(frozen=True)
class Blob:
    """The size and digest of an upload, with its bytes unless it is too large to keep."""

    size: int
    md5: str  # base64, as Storage reports it
    data: bytes | None

    @classmethod
    def of(cls, chunks: Iterable[bytes], keep: float = KEPT_BYTES) -> "Blob":
        """Read the chunks, and keep their bytes if there are at most `keep`."""
        size = 0
        digest = hashlib.md5(usedforsecurity=False)
        kept = bytearray()
        for chunk in chunks:
            size += len(chunk)
            digest.update(chunk)
            if size <= keep:
                kept += chunk
        return cls(size, b64encode(digest.digest()).decode(), bytes(kept) if size <= keep else None)


@dataclass(frozen=True)
class StoredObject(Blob):
    """An object in a bucket."""

    bucket: str
    name: str
    content_type: str
    generation: int
    uploader: str

    def resource(self) -> Json:
        """Return the object's metadata as the API does."""
        return {
            "kind": "storage#object",
            "bucket": self.bucket,
            "name": self.name,
            "generation": str(self.generation),
            "contentType": self.content_type,
            "size": str(self.size),
            "md5Hash": self.md5,
        }


def _route(name: str, verb: str, path: str, *parameters: str) -> Route:
    """Build a route. The `{}` in `path` stands for the bucket's name."""
    return Route(name, verb, re.compile(path.format("([^/]+)")), frozenset({"userProject", *parameters}))


class FakeStorage(Service[Never]):
    """Holds buckets and their objects.

    The buckets that the CX Agent Studio console uses exist in every project. Add any other to `buckets`.
    """

    scopes = frozenset(
        {
            CLOUD_SCOPE,
            "https://www.googleapis.com/auth/devstorage.read_write",
            "https://www.googleapis.com/auth/devstorage.full_control",
        }
    )
    routes = (
        _route(
            "objects.insert", "POST", UPLOAD_PREFIX + "v1/b/{}/o", "uploadType", "name", "ifGenerationMatch"
        ),
        _route("objects.get", "GET", "/storage/v1/b/{}/o/(.+)"),
        _route("buckets.get", "GET", "/storage/v1/b/{}", "projection"),
        _route("buckets.testIamPermissions", "GET", "/storage/v1/b/{}/iam/testPermissions", "permissions"),
    )

    def __init__(
        self, clock: Clock, switches: StorageSwitches | None = None, check_token: TokenCheck | None = None
    ) -> None:
        super().__init__(clock, check_token)
        self.switches = switches or StorageSwitches()
        self.buckets: set[str] = set()
        self.objects: dict[str, StoredObject] = {}  # by gs:// URI

    def _apply(self, call: Call, path: re.Match[str]) -> Reply:
        bucket = call.space
        known = bucket in self.buckets or _CONSOLE_BUCKET.fullmatch(bucket)
        if self.switches.bucket == "missing" or not known:
            raise Refusal(404, "The specified bucket does not exist.", cause="circumstance")
        if call.method == "objects.insert":
            return Reply(200, self._insert(call).resource())
        if call.method == "objects.get":
            return self._download(call, unquote(path[2]))
        if call.method == "buckets.get":
            self._require("storage.buckets.get", call)
            location = "EU" if bucket.endswith("-eu") else "US"
            return Reply(200, {"kind": "storage#bucket", "id": bucket, "name": bucket, "location": location})
        return Reply(200, self._test_permissions(call))

    def _test_permissions(self, call: Call) -> Json:
        asked = call.request.values("permissions")
        if not asked or not set(asked).issubset(_PERMISSIONS["all"]):
            raise Refusal(400, f"permissions is repeated, each one of {', '.join(_PERMISSIONS['all'])}.")
        held = [name for name in asked if name in _PERMISSIONS[self.switches.permission]]
        response: Json = {"kind": "storage#testIamPermissionsResponse"}
        if held:
            response["permissions"] = held
        return response

    def put(self, uri: str, data: bytes, content_type: str = "text/markdown") -> None:
        """Store an object as the assistant would."""
        bucket, _, name = uri.removeprefix("gs://").partition("/")
        blob = Blob.of([data])
        self.objects[uri] = StoredObject(
            blob.size, blob.md5, data, bucket, name, content_type, generation=1, uploader="assistant"
        )

    def _download(self, call: Call, name: str) -> Reply:
        self._require("storage.objects.get", call)
        stored = self.objects.get(f"gs://{call.space}/{name}")
        if stored is None:
            raise Refusal(404, "No such object.", cause="circumstance")
        if call.request.query.get("alt") != "media":
            return Reply(200, stored.resource())
        return Reply(
            200, body="", headers={"Content-Type": stored.content_type}, chunks=iter([stored.data or b""])
        )

    def _insert(self, call: Call) -> StoredObject:
        request = call.request
        name = request.query.get("name", "")
        required_generation = request.query.get("ifGenerationMatch")
        if request.query.get("uploadType") != "media":
            raise Refusal(400, "The sandbox takes only uploadType=media.")
        _check_name(name)
        if required_generation is not None and not required_generation.isdecimal():
            raise Refusal(400, "ifGenerationMatch is a number.")
        self._require(_CREATE, call)
        blob = _read_body(request)
        uri = f"gs://{call.space}/{name}"
        old = self.objects.get(uri)
        generation = old.generation if old else 0
        if required_generation is not None and int(required_generation) != generation:
            raise Refusal(412, "At least one of the preconditions did not hold.", cause="circumstance")
        if old:  # overwriting an object needs the permission to delete it
            self._require("storage.objects.delete", call)
        content_type = request.headers.get("content-type", "application/octet-stream")
        self.objects[uri] = StoredObject(
            blob.size, blob.md5, blob.data, call.space, name, content_type, generation + 1, call.caller
        )
        return self.objects[uri]

    def _require(self, permission: str, call: Call) -> None:
        if permission not in _PERMISSIONS[self.switches.permission]:
            raise Refusal(403, f"{call.caller} does not have {permission} access.", cause="circumstance")

    def _error(self, refusal: Refusal) -> Reply:
        """Return an error in Storage's older format, which has a reason and no status name."""
        if refusal.html:
            return refusal.reply()
        reason = _REASONS.get(refusal.code, "backendError")
        errors = [{"domain": "global", "reason": reason, "message": refusal.message}]
        return Reply(
            refusal.code, {"error": {"code": refusal.code, "message": refusal.message, "errors": errors}}
        )


def _check_name(name: str) -> None:
    too_long = len(name.encode(errors="replace")) > 1024
    if name in ("", ".", "..") or too_long or "\r" in name or "\n" in name:
        raise Refusal(400, "An object's name has 1 to 1024 bytes and no line break, and is not . or ..")


def _read_body(request: Request) -> Blob:
    """Read an upload. If the client's iterator raises, the error reaches the client and nothing is stored."""
    body = request.body
    if isinstance(body, Blob):
        return body
    if body is None or isinstance(body, bytes):
        return Blob.of([body or b""])
    if isinstance(body, Iterator):
        return Blob.of(body)
    raise Refusal(400, "The body of a media upload is the object's bytes.")
