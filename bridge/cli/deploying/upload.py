"""The folder that is sent to be built. It is filled from a list, so nothing else can come along."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]
_NOT_SERVED = ("cli", "sandbox")
_BESIDE_THE_PACKAGE = ("app.py", "gunicorn.conf.py", "requirements.txt", "deploy/Dockerfile")


def upload_files() -> dict[str, bytes]:
    files = {
        f"bridge/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes()
        for path in PACKAGE.rglob("*.py")
        if path.relative_to(PACKAGE).parts[0] not in _NOT_SERVED
    }
    in_clone = (PACKAGE.parent / "deploy/Dockerfile").exists()
    for name in _BESIDE_THE_PACKAGE:
        # The links in `packaged` become copies in a wheel. A clone on Windows has no real links.
        packaged = Path(__file__).with_name("packaged") / f"{Path(name).name}.link"
        files[Path(name).name] = (PACKAGE.parent / name if in_clone else packaged).read_bytes()
    return files


def source_digest() -> str:
    digest = hashlib.sha256()
    for name, content in sorted(upload_files().items()):
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()[:16]


@contextmanager
def staged_upload() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="chat-bridge-") as folder:
        for name, content in upload_files().items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        yield Path(folder)
