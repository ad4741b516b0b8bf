import pytest

from tests.features.changes.shop import stock
from tests.scenes import PAT


@pytest.fixture(autouse=True)
def shop(world):
    world.settings["approvers"] = PAT["email"]
    stock(world)
