"""Handles custom features for deploy: Python modules, named by --feature, that extend the bridge.

deploy imports them on this machine, to register their commands with Chat and to upload their files for the
build.
"""

import ast
import importlib.metadata
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from bridge.api import Command
from bridge.base.errors import SetupError
from bridge.cli.deploying.environment import read_as
from bridge.cli.deploying.options import is_none, strip_quotes
from bridge.cli.deploying.step import Problem
from bridge.cli.deploying.upload import project_file
from bridge.web.team_features import catalog_for

SETTING = "BRIDGE_FEATURES"

# The path of a test file: anything under tests/, a test_* file, or conftest.py.
_TESTS = re.compile(r"(?:^|/)(?:tests/|test_[^/]*$|conftest\.py$)")
_TAKEN_NAMES = ("app", "bridge", "gunicorn")  # top-level names that the upload already uses


def choose_features(given: str | None, before: Mapping[str, str]) -> tuple[str, ...]:
    """Return the modules that --feature (`given`) names, or else those in the deployed variables `before`.

    Raises Problem if a module can't be loaded on this machine.
    """
    if given is not None:
        says_none = bool(strip_quotes(given)) and is_none(
            given
        )  # an empty value is an error, which read_as raises
        modules = () if says_none else read_as(SETTING, given, called="--feature").features
        commands_with(modules, called="--feature")
        return modules
    try:
        modules = features_in(before)
        commands_with(modules)
    except Problem as problem:
        raise Problem(
            f"The service has features of your own, and deploy needs their code.\n{problem}\n"
            "To deploy without them, pass --feature none."
        ) from None
    return modules


def features_in(variables: Mapping[str, str]) -> tuple[str, ...]:
    """Return the modules that BRIDGE_FEATURES names among those variables."""
    value = strip_quotes(variables.get(SETTING, ""))
    return read_as(SETTING, value, called=SETTING).features if value else ()


def commands_with(modules: Sequence[str], called: str = SETTING) -> list[Command]:
    """Import the feature modules, and return their commands together with the built-in commands.

    `called` is how an error refers to the setting, such as "--feature".
    """
    try:
        return catalog_for(modules).commands
    except SetupError as error:
        raise Problem("\n".join(error.problems).replace(SETTING, called)) from None


def feature_files(modules: Sequence[str]) -> dict[str, bytes]:
    """Return the Python files of modules that have been imported, by their paths in the upload.

    A module that is part of a package brings the whole package, without its tests.
    """
    paths: dict[str, Path] = {}
    for module in modules:
        if module.partition(".")[0] in _TAKEN_NAMES:
            raise Problem(f"--feature: {module} would overwrite one of the bridge's own files. Rename it.")
        name, file = _outermost_source(module)
        folder = name.replace(".", "/")
        if file.name != "__init__.py":
            paths[f"{folder}.py"] = file
            continue
        inside = {path.relative_to(file.parent).as_posix(): path for path in file.parent.rglob("*.py")}
        paths |= {f"{folder}/{each}": path for each, path in inside.items() if not _TESTS.search(each)}
    files = {name: path.read_bytes().replace(b"\r\n", b"\n") for name, path in paths.items()}
    _check_imports(files)
    return files


def _outermost_source(module: str) -> tuple[str, Path]:
    """Return the name and file of the outermost package that holds the module, or else of the module.

    A plain folder with no __init__.py isn't taken for a package, since it may hold anything.
    """
    parts = module.split(".")
    for length in range(1, len(parts) + 1):
        name = ".".join(parts[:length])
        file = getattr(sys.modules[name], "__file__", None)
        if file and file.endswith(".py"):
            return name, Path(file)
    raise Problem(f"--feature: {module} has no Python file to upload. Put it in an image, and pass --image.")


def _check_imports(files: Mapping[str, bytes]) -> None:
    """Raise Problem if a file imports a module that the service won't have, before a slow build fails."""
    if not files:
        return
    available = {*map(_module_name, files), *_modules_of_requirements()}
    for path, source in sorted(files.items()):
        for module, name in _imports(ast.parse(source, path)):
            if module.partition(".")[0] in (*sys.stdlib_module_names, "bridge"):
                continue
            if module not in available and f"{module}.{name}" not in available:
                wanted = f"{name} from {module}" if name else module
                raise Problem(
                    f"--feature: {path} imports {wanted}, which the service wouldn't have. deploy uploads "
                    "only your feature's module or package, and installs only what the bridge needs. Move "
                    "your own code into the feature's package. For a library, build an image that has it "
                    "and pass --image, as docs/extending.md describes."
                )


def _imports(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Yield each absolute import as its module and the name taken from it. Conditional ones are left out."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, "") for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield from ((node.module, alias.name) for alias in node.names)
    elif not isinstance(node, ast.If | ast.Try):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child)


def _modules_of_requirements() -> set[str]:
    """Return the modules that the packages in requirements.txt provide, as installed on this machine."""
    modules: set[str] = set()
    requirements = project_file("requirements.txt").read_text(encoding="utf-8")
    for name in re.findall(r"^\w[\w.-]*", requirements, re.MULTILINE):
        with suppress(importlib.metadata.PackageNotFoundError):
            modules.update(_module_name(path.as_posix()) for path in importlib.metadata.files(name) or ())
    return modules


def _module_name(path: str) -> str:
    """Return the module that a file provides, such as "a.b" for a/b.py or a/b/__init__.py."""
    return path.partition(".")[0].removesuffix("/__init__").replace("/", ".")
