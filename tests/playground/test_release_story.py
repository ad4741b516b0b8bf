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


def run_the_evaluations(visitor):
    """A suggested reply can have the same label as the card's button."""
    card = visitor.thread.locator("article", has_text="The tool start_return has no fake.")
    card.get_by_role("button", name="Run the evaluations").click()


def test_a_faulty_release_is_held_up_mended_released_and_rolled_back(visitor, shop):
    visitor.ask("/release")
    visitor.button("Mobile app").click()
    run_the_evaluations(visitor)
    visitor.sees("ailing: Return too late")
    expect(visitor.button("Release")).to_have_count(0)

    visitor.button("Investigate").click()
    visitor.button("Approve").click()
    visitor.reads("+ 3. Inside the window")
    visitor.ask("/release mobile app")
    run_the_evaluations(visitor)
    visitor.sees("5 of 5 passed")
    visitor.button("Release").click()
    visitor.sees("Alex Example released")
    assert served(shop).startswith("v20")

    visitor.ask("/live")
    visitor.sees("Released by Alex Example")
    visitor.ask("/rollback mobile app")
    visitor.button("Roll back").click()
    visitor.sees("rolled Mobile app back")
    assert served(shop) == "Launch"
