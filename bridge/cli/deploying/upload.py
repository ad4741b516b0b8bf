"""Assembles the source files that deploy uploads for a build.

Only the package's Python files and a few listed files are included, so no private file is uploaded by
accident.
"""

import hashlib
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]
_NOT_SERVED = ("cli", "sandbox")  # subpackages that the deployed service doesn't need
_BESIDE_THE_PACKAGE = ("app.py", "gunicorn.conf.py", "requirements.txt", "deploy/Dockerfile")
_PACKAGED = Path(__file__).with_name("packaged")  # a wheel keeps files from outside the package here


def project_file(name: str) -> Path:
    """Return the path of a file from outside the package, whether this is a clone or an installed wheel."""
    root = _PACKAGED if (_PACKAGED / "app.py").exists() else PACKAGE.parent
    return root / name


@cache
def upload_files() -> dict[str, bytes]:
    """Return the content of each file to upload, by its path in the folder."""
    paths = {
        f"bridge/{path.relative_to(PACKAGE).as_posix()}": path
        for path in PACKAGE.rglob("*.py")
        if path.relative_to(PACKAGE).parts[0] not in _NOT_SERVED
    }
    paths |= {Path(name).name: project_file(name) for name in _BESIDE_THE_PACKAGE}
    # Git on Windows changes the line endings.
    return {name: path.read_bytes().replace(b"\r\n", b"\n") for name, path in paths.items()}


def upload_with(features: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files to upload, plus those of custom features, with a Dockerfile that copies both."""
    files = upload_files()
    copy_package = b"COPY bridge bridge\n"
    top_level = sorted({path.partition("/")[0] for path in features})
    copy_features = "".join(f"COPY {name} {name}\n" for name in top_level).encode()
    dockerfile = files["Dockerfile"].replace(copy_package, copy_package + copy_features)
    return {**features, **files, "Dockerfile": dockerfile}


def source_digest(files: Mapping[str, bytes]) -> str:
    """Return a short hash of the upload, which shows whether the deployed code is this code."""
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()[:16]


@contextmanager
def staged_upload(files: Mapping[str, bytes]) -> Iterator[Path]:
    """Yield a temporary folder that holds the files to upload."""
    with tempfile.TemporaryDirectory(prefix="chat-bridge-") as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        # A build keeps these modes, and the service runs as another user.
        for path in Path(folder).rglob("*"):
            path.chmod(0o755 if path.is_dir() else 0o644)
        yield Path(folder)
