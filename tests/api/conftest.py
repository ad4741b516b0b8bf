import pytest

from bridge.web.core_feature import catalog_with
from tests.simulation import world as simulation


@pytest.fixture
def install(monkeypatch):
    """Returns a function that sets the features of each process that a world starts from then on."""

    def set_features(*features):
        monkeypatch.setattr(simulation, "catalog_with", lambda: catalog_with(features))

    return set_features


@pytest.fixture
def take_bugs(logs):
    """Returns a function that takes the logged bugs, which would otherwise fail a test that has a world."""

    def take():
        bugs = logs("bug")
        for line in bugs:
            line["event"] = "expected bug"
        return bugs

    return take
