"""The rules in skipping.py, tried on small test files."""

import pytest

from tests import skipping

SKIPS = {
    "in a test": "def test_it(): pytest.skip('no such program')",
    "in a fixture": "@pytest.fixture\ndef tool(): pytest.skip('no such program')\ndef test_it(tool): pass",
    "by a mark": "@pytest.mark.skipif(True, reason='no such program')\ndef test_it(): pass",
    "of a module": "pytest.importorskip('no_such_module')",
}


@pytest.fixture
def outcome(pytester, monkeypatch):
    def run(source, ci):
        monkeypatch.setenv("CI", ci)
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        pytester.makepyfile(f"import pytest\nfrom tests.skipping import skip_without_outside_data\n{source}")
        _passed, skipped, failed = pytester.inline_run(plugins=[skipping]).listoutcomes()
        [report] = skipped + failed
        return report.outcome

    return run


@pytest.mark.parametrize("source", SKIPS.values(), ids=SKIPS)
@pytest.mark.parametrize(("ci", "expected"), [("", "skipped"), ("false", "skipped"), ("true", "failed")])
def test_a_skip_fails_only_in_ci(outcome, source, ci, expected):
    assert outcome(source, ci) == expected


def test_missing_outside_data_may_be_skipped_in_ci(outcome):
    assert outcome("def test_it(): skip_without_outside_data('the recordings')", "true") == "skipped"


@pytest.mark.parametrize("source", ["def test_it(): pytest.skip()", "@pytest.mark.skip\ndef test_it(): pass"])
def test_a_skip_without_a_reason_always_fails(outcome, source):
    assert outcome(source, "") == "failed"
