"""Imports the modules that BRIDGE_FEATURES names, and applies the extra checks for third-party features.

Each module must have a `FEATURE`. The result is a catalog, which is the index of all features' commands,
buttons and stored state. Problems are collected and reported together when the server starts.
"""

import importlib
import os
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from types import ModuleType

from bridge.api import Button, Card, CardButton, Command, Feature, State, Timer
from bridge.base.errors import SetupError
from bridge.relay.catalog import Catalog
from bridge.web.core_feature import catalog_with

TEAM_COMMAND_IDS = range(100, 1001)  # Chat takes ids up to 1000, and those below 100 are the bridge's own
MAX_DESCRIPTION = 50  # Chat's limit, in characters

_COMMAND_NAME = re.compile(r"/[\w-]{2,49}")


def catalog_for(modules: Sequence[str], *extra: Feature) -> Catalog:
    """Return the catalog with those modules' features, or raise a SetupError with every problem."""
    features: list[Feature] = []
    problems: list[str] = []
    for module in modules:
        try:
            features.append(_feature_of(module))
        except SetupError as error:
            problems += error.problems
    try:
        catalog = catalog_with([*features, *extra])
    except SetupError as error:
        problems += error.problems
    if problems:
        raise SetupError(*(f"BRIDGE_FEATURES: {problem}" for problem in problems))
    return catalog


def _feature_of(module: str) -> Feature:
    imported = _import(module)
    feature = getattr(imported, "FEATURE", None)
    if not isinstance(feature, Feature):
        found_at = f" ({imported.__file__})" if getattr(imported, "__file__", None) else ""
        raise SetupError(
            f"The module {module}{found_at} has no FEATURE. Give it one: FEATURE = bridge.api.Feature(...)."
        )
    problems = list(_wrong_types(feature))
    if not problems:
        problems = [problem for command in feature.commands for problem in _problems_with(command)]
    if problems:
        raise SetupError(*(f"In {module}, {problem}" for problem in problems))
    return feature


def _import(module: str) -> ModuleType:
    """Import a module from Python's path, or else from the current folder."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        # For the module "a.b", a missing "a.b" or "a" means a wrong name. Anything else is a dependency.
        if error.name and (module == error.name or module.startswith(f"{error.name}.")):
            raise SetupError(
                f"There is no module {module} in {os.getcwd()} or on Python's path. "
                "Check its name, and run this from its folder or add that folder to PYTHONPATH."
            ) from None
        raise SetupError(f"{module} needs {error.name}, which isn't installed. Install it.") from None
    except (Exception, SystemExit) as error:
        raise SetupError(
            f"Importing {module} failed{_where(error)}: {type(error).__name__}: {error}"
        ) from None


def _where(error: BaseException) -> str:
    """Return " at FILE, line N" for the innermost module-level line in the traceback, or "".

    A syntax error needs no such line, since its own message gives the position.
    """
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    return f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""


def _wrong_types(feature: Feature) -> Iterator[str]:
    """Yield a problem for each field of the feature that isn't a list of the expected type."""
    expected = {
        "commands": (Command,),
        "buttons": (Button, CardButton),
        "states": (State,),
        "cards": (Card,),
        "timers": (Timer,),
    }
    for name, types in expected.items():
        parts = getattr(feature, name)
        if not (isinstance(parts, Sequence) and all(isinstance(part, types) for part in parts)):
            yield f"the feature's {name} must be a list of {' or '.join(each.__name__ for each in types)}."


def _problems_with(command: Command) -> Iterator[str]:
    """Yield the reasons why a command can't be registered with Chat."""
    name, description = command.name, command.description
    if type(command.id) is not int or command.id not in TEAM_COMMAND_IDS:
        yield f"the command {name} has the id {command.id!r}. Give it a whole number from 100 to 1000."
    if not (isinstance(name, str) and _COMMAND_NAME.fullmatch(name)):
        yield (
            f"{name!r} can't be a command's name. "
            "Use a slash and then 2 to 49 letters, digits, hyphens or underscores, such as /oncall."
        )
    if not (isinstance(description, str) and description.strip() and len(description) <= MAX_DESCRIPTION):
        yield f"the command {name} needs a description of 1 to {MAX_DESCRIPTION} characters, for Chat's menu."
