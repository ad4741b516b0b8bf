"""Callers share one refresh, on the simulated clock."""

from datetime import UTC, datetime, timedelta

import pytest
from google.auth.credentials import Credentials
from google.auth.exceptions import RefreshError

from bridge.base import deadline
from bridge.base.credentials import AccessTokens
from bridge.base.errors import GoogleError
from bridge.base.renewal import STARTER_WAIT_SECONDS
from bridge.base.transport import google_session
from tests.simulation.scheduler import Scheduler, SimulatedRuntime

SLOW = 8


class Slow(Credentials):
    def __init__(self, minutes_left, fails=False):
        super().__init__()
        self.token, self.expiry = (
            "old",
            datetime.now(UTC).replace(tzinfo=None) + timedelta(minutes=minutes_left),
        )
        self.fails, self.refreshes = fails, 0
        self.scheduler = Scheduler()
        self.runtime = SimulatedRuntime(self.scheduler)
        self.tokens = AccessTokens(self, google_session("http://127.0.0.1:9"), self.runtime)

    def refresh(self, request):
        self.refreshes += 1
        self.runtime.sleep(SLOW)
        if self.fails:
            raise RefreshError("down")
        self.token, self.expiry = "new", None

    def callers(self, *deadlines, other_than=None):
        """What each got, and after how many seconds, in the order in which they finished."""
        results, began = [], self.runtime.now()

        def call(seconds):
            try:
                with deadline.within(seconds, self.runtime.now):
                    result = self.tokens.get(other_than)
            except GoogleError as error:
                result = (error.status, error.sent)
            results.append((result, self.runtime.now() - began))

        for seconds in deadlines:
            self.runtime.spawn("caller", lambda seconds=seconds: call(seconds))
        self.scheduler.run(1000)
        return results


@pytest.mark.parametrize(
    ("minutes_left", "other_than"), [(-1, None), (60, "old")], ids=["expired", "refused"]
)
@pytest.mark.parametrize(("fails", "outcome"), [(False, "new"), (True, ("NO_ACCESS_TOKEN", False))])
def test_callers_without_a_token_share_one_outcome(minutes_left, other_than, fails, outcome):
    slow = Slow(minutes_left, fails)
    assert (slow.callers(*[500] * 20, other_than=other_than), slow.refreshes) == ([(outcome, SLOW)] * 20, 1)


def test_a_failure_is_not_remembered():
    slow = Slow(-1, fails=True)
    slow.callers(500)
    slow.fails = False
    assert slow.callers(500) == [("new", SLOW)]


@pytest.mark.parametrize("fails", [False, True])
def test_a_token_in_its_last_minutes_serves_while_it_is_refreshed(fails):
    slow = Slow(2, fails)
    assert slow.callers(500, 500, 500) == [("old", 0), ("old", 0), ("old", STARTER_WAIT_SECONDS)]
    assert (slow.refreshes, slow.token) == (1, "old" if fails else "new")


def test_one_callers_deadline_does_not_end_the_refresh_for_the_others():
    assert Slow(-1).callers(2, 500) == [(("OUT_OF_TIME", False), 2), ("new", SLOW)]


def test_the_account_is_known_only_once_the_credentials_name_an_address():
    credentials = Slow(minutes_left=30)
    assert credentials.tokens.account() == ""
    credentials.service_account_email = "default"
    assert credentials.tokens.account() == ""
    credentials.service_account_email = "Bridge@demo.iam.gserviceaccount.com"
    assert credentials.tokens.account() == "bridge@demo.iam.gserviceaccount.com"
