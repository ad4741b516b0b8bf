"""Proof that the promises about releases can fail. test_schedules.py checks that they hold."""

import logging

import pytest

from bridge.features.releases import decisions, permission, switching
from bridge.studio.client import Studio
from tests.simulation.planting import plant
from tests.simulation.promises import Violation, is_release, run_and_check

BUGS = {
    "no second person": (permission.excluded_from, "if release.is_rollback", "if True", "against the rule"),
    "no lock": (switching._lock, "if held and", "if False and", "stale card overwrote|patches were told"),
    "stale card": (decisions.why_stale, "if has_moved or", "if False and", "stale card overwrote"),
    "failure ignored": (decisions.findings_of, "has_passed(run) and", "", "had not passed"),
    "the draft goes live": (Studio.serve, "versions/{version}", "versions/-", "no card showed it"),
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(monkeypatch, caplog, bug):
    caplog.set_level(logging.ERROR, "bridge")
    function, right, wrong, symptom = BUGS[bug]
    plant(monkeypatch, function, right, wrong)
    with pytest.raises(Violation, match=symptom):
        [run_and_check(seed) for seed in filter(is_release, range(1000))]
