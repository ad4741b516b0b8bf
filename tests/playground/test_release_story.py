"""Releasing the shop to its mobile app, and taking that back, as a newcomer does it."""

import pytest
from playwright.sync_api import expect

from bridge.sandbox.playground.shop import MOBILE_APP, RETURNS_DESK

pytestmark = pytest.mark.xdist_group("playground")


@pytest.fixture
def shop(demo):
    """Other tests share the shop, and expect its fault."""
    shop = demo.playground.shop
    faulty = shop.instruction
    yield shop
    with demo.harness.sandbox.lock:
        shop.studio.edit(RETURNS_DESK, {"instruction": faulty})


def served(shop):
    return shop.studio.resource(shop.studio.resource(MOBILE_APP)["appVersion"])["displayName"]


def test_a_faulty_release_is_held_up_mended_released_and_rolled_back(visitor, shop):
    visitor.ask("/release")
    visitor.button("Mobile app").click()
    visitor.sees("The tool start_return has no fake.")
    visitor.button("Run the evaluations").click()
    visitor.sees("ailing: Return too late")
    expect(visitor.button("Release")).to_have_count(0)

    visitor.button("Investigate").click()
    visitor.button("Approve").click()
    visitor.reads("+ 3. Inside the window")
    visitor.ask("/release mobile app")
    visitor.button("Run the evaluations").click()
    visitor.sees("5 of 5 passed")
    visitor.button("Release").click()
    visitor.sees("Alex Example released")
    assert served(shop).startswith("Version ")

    visitor.ask("/live")
    visitor.sees("Released by Alex Example")
    visitor.ask("/rollback mobile app")
    visitor.button("Roll back").click()
    visitor.sees("rolled Mobile app back")
    assert served(shop) == "Launch"
