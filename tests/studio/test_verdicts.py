"""What an evaluation run's results mean."""

import pytest

from bridge.studio.resources import Counts, EvaluationRun
from bridge.studio.verdicts import EvaluationVerdict, Tally, compare_runs, has_passed, verdict_of

PASS, FAIL, ERROR, SKIP = {"passedCount": 1}, {"failedCount": 1}, {"errorCount": 1}, {}


def run(state="COMPLETED", project="demo", **summaries):
    progress = {key: sum(each.get(key, 0) for each in summaries.values()) for key in PASS | FAIL | ERROR}
    names = {f"projects/{project}/locations/us/apps/a/evaluations/{key}": v for key, v in summaries.items()}
    body = {"state": state, "progress": progress | {"totalCount": len(summaries)}}
    return EvaluationRun.model_validate(body | {"evaluationRunSummaries": names})


@pytest.mark.parametrize(
    ("summary", "verdict"),
    [
        (PASS, EvaluationVerdict.PASSED),
        (SKIP, EvaluationVerdict.SKIPPED),
        (PASS | ERROR, EvaluationVerdict.ERRORED),
        (PASS | ERROR | FAIL, EvaluationVerdict.FAILED),
    ],
)
def test_the_worst_result_decides(summary, verdict):
    assert verdict_of(Counts.model_validate(summary)) is verdict


def test_only_a_completed_run_whose_results_all_passed_has_passed():
    assert has_passed(run(a=PASS))
    assert not has_passed(run())
    assert not has_passed(run(a=PASS, b=SKIP))
    assert not has_passed(run("CANCELLED", a=PASS))


def test_a_tally_tells_the_four_outcomes_apart():
    assert Tally(7, 1, 1, 2).in_words() == "1 of 7 passed (14%), 1 failed, 2 had errors, 3 skipped"
    assert Tally(1000, 999, 1).in_words() == "999 of 1000 passed (99%)"


@pytest.mark.parametrize(
    ("newest_first", "label"),
    [
        ([FAIL], "Failing"),
        ([FAIL, FAIL, PASS], "Still failing"),
        ([FAIL, ERROR, SKIP, PASS], "Newly failing"),
        ([PASS, ERROR, FAIL], "Newly passing"),
        ([SKIP, FAIL], "Skipped"),
        ([ERROR, PASS], "Had an error"),
    ],
)
def test_an_evaluation_is_compared_with_its_own_last_pass_or_failure(newest_first, label):
    latest, *earlier = newest_first
    comparison = compare_runs(run(a=latest), [run(project="123", a=each) for each in earlier])
    assert comparison.groups() == [(label, ("a",))]


def test_a_tally_is_compared_only_with_a_completed_run_of_the_same_evaluations():
    unlike = [run(a=PASS), run("CANCELLED", a=SKIP, b=SKIP), run(a=PASS, b=PASS, c=FAIL)]
    assert compare_runs(run(a=PASS, b=FAIL), unlike).before is None
    assert compare_runs(run(a=PASS, b=FAIL), [*unlike, run(b=PASS, a=PASS)]).before == Tally(2, 2)


def test_earlier_runs_are_read_only_as_far_as_needed():
    earlier = iter([run(a=PASS), run(a=FAIL)])
    compare_runs(run(a=FAIL), earlier)
    assert len(list(earlier)) == 1
