"""The rules for skipping a test, as a pytest plugin.

A skip must say why. When the variable CI is set, a skip is a failure, so that a missing program can't hide
tests. The only exception is `skip_without_outside_data`, since CI can't install other people's data.

PYTEST_DONT_REWRITE: conftest.py imports this module before pytest loads it, and it has no assertions.
"""

import os

import pytest

OUTSIDE_DATA = "It needs data from outside the checkout"
NO_REASON = ("", "Skipped", "unconditional skip")  # what pytest reports for a skip that gives none


def skip_without_outside_data(what_is_missing):
    """Skip the running test, even in CI."""
    pytest.skip(f"{OUTSIDE_DATA}: {what_is_missing}")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _checked((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _checked((yield))


def _checked(report):
    """Turn the report of a skip that breaks a rule into a failure."""
    if not report.skipped or hasattr(report, "wasxfail"):
        return report
    _path, _line, message = report.longrepr
    reason = message.removeprefix("Skipped:").strip()
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    if reason in NO_REASON:
        report.outcome, report.longrepr = "failed", "A skipped test must say why."
    elif in_ci and not reason.startswith(OUTSIDE_DATA):
        report.outcome, report.longrepr = "failed", f"This test may not be skipped in CI: {reason}"
    return report
