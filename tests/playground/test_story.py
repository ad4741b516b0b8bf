"""The guided story, as a newcomer follows it, and as one who strays from it."""

import pytest
from playwright.sync_api import expect

from bridge.sandbox.playground.shop import LAUNCH_VERSION, MOBILE_APP
from bridge.sandbox.playground.story import END
from tests.playground.visitor import running_demo, visiting

pytestmark = pytest.mark.xdist_group("story")

# As WCAG defines it. A canvas turns any CSS colour into sRGB.
CONTRAST_WITH_CARD = """text => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    const luminance = (colour) => {
        canvas.fillStyle = colour;
        canvas.fillRect(0, 0, 1, 1);
        const pixel = [...canvas.getImageData(0, 0, 1, 1).data];
        const [r, g, b] = pixel.map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const card = getComputedStyle(text.closest(".card")).backgroundColor;
    return luminance(getComputedStyle(text).color) / luminance(card);
}"""


@pytest.fixture(scope="module")
def story_demo():
    """A demo of its own, since the story changes the shop and needs a first screen."""
    with running_demo(speed=20) as demo:
        yield demo


@pytest.fixture
def shop(story_demo):
    return story_demo.playground.shop


@pytest.fixture
def newcomer(tab, story_demo):
    with visiting(tab, story_demo) as visitor:
        yield visitor
    story_demo.reset()


def served(shop):
    return shop.studio.resource(MOBILE_APP)["appVersion"]


def test_the_first_screen_offers_the_story_and_the_guide_leads_through_it(newcomer, shop):
    newcomer.page.emulate_media(color_scheme="dark")
    assert newcomer.follow_guide(until="Read the diff") == [
        "Start the story",
        "Send “Explain how the returns agent works.”",
        "Send “/watch”",
        "Investigate",
        "Send “/try I want to return my helmet”",
        "Go ahead",
        "Send “Fix the late returns.”",
        "Approve",
    ]
    newcomer.sees("Newly failing: Return too late")
    newcomer.sees("I've started the return")
    diff = newcomer.page.locator(".message.pointed-at .paragraph", has_text="+ 3. Inside the window")
    expect(diff).to_be_in_viewport()
    expect(diff).to_contain_text("\N{MINUS SIGN} 3. To keep customers happy")
    for coloured in diff.locator(".coloured").all():
        assert coloured.evaluate(CONTRAST_WITH_CARD) > 4  # no colour has much more in both themes

    assert newcomer.follow_guide(until="Release it") == ["Next", "Run again", "Go ahead"]
    newcomer.sees("I've asked our staff to contact you.")
    assert shop.is_version_faulty(LAUNCH_VERSION)
    expect(newcomer.guide).to_contain_text("Launch, a version from before Robin's edit that never had")
    newcomer.button("Send “/release mobile app”").click()
    newcomer.page.locator("button.pointed-at", has_text="Run the evaluations").click()
    expect(newcomer.page.locator(".message.pointed-at")).to_contain_text("+ 3. Inside the window")
    assert newcomer.follow_guide(until="Roll it back") == ["Release"]
    assert served(shop) != LAUNCH_VERSION
    assert newcomer.follow_guide(until=END.title) == ["Send “/rollback mobile app”", "Roll back"]
    assert served(shop) == LAUNCH_VERSION
    assert not shop.faulty
    expect(newcomer.guide).to_contain_text("Launch again, which accepts late returns")
    newcomer.button("Explore on your own").click()
    expect(newcomer.guide).to_be_hidden()


def test_the_guide_shows_a_threads_end_and_keeps_its_title_until_the_reply_has_finished(tab):
    with running_demo(speed=20) as demo, visiting(tab, demo) as newcomer:
        newcomer.follow_guide(until="See what changed")
        newcomer.button("Send “/watch”").click()
        expect(newcomer.page.locator("button.pointed-at")).to_have_text("Investigate")
        expect(newcomer.button("Reply in thread")).to_be_in_viewport(ratio=0.99)
        demo.answer_in_stages("Looking into it.", "Found it.")
        newcomer.button("Investigate").click()
        newcomer.sees("Looking into it.")
        expect(newcomer.guide).to_contain_text("The reply is on its way.")
        assert newcomer.page.locator("#guide-title").text_content() == "See what changed"
        demo.go_on()
        expect(newcomer.guide).to_contain_text("Try the agent")


def test_on_a_phone_the_guide_recovers_from_wrong_turns(newcomer, shop):
    newcomer.page.set_viewport_size({"width": 360, "height": 640})
    newcomer.page.locator("#start-story:visible, #guide-button:visible").click()
    expect(newcomer.guide).to_contain_text("Step 1 of 8")

    newcomer.ask("/app")
    newcomer.button("Use Outlet Support").click()
    expect(newcomer.guide).to_contain_text("about the other app")
    newcomer.become("sam")
    expect(newcomer.button("Go there as Alex")).to_be_visible()
    assert "Use Bike Shop Support" in newcomer.follow_guide(until="Try the agent")

    newcomer.button("Fix the late returns.").click()  # too early: the fault hasn't been tried yet
    newcomer.button("Approve").click()
    expect(newcomer.button("Put the fault back")).to_be_visible()
    newcomer.follow_guide(until="Approve a fix")
    newcomer.button("Send “Fix the late returns.”").click()
    newcomer.button("Decline").click()
    expect(newcomer.button("Send “Fix the late returns.”")).to_be_visible()

    newcomer.ask("/release mobile app")  # too early: the evaluations fail
    newcomer.page.locator("button[data-action=run_evaluations]").click()
    newcomer.page.locator("button[data-action=investigate_release]").click()
    newcomer.reads("The fix is to put that check back.")
    newcomer.follow_guide(until="Read the diff")
    newcomer.button("Undo").click()
    expect(newcomer.guide).to_contain_text("Approve a fix")
    assert shop.faulty

    newcomer.page.reload()
    assert newcomer.follow_guide(until=END.title)[-3:] == [
        "Release",
        "Send “/rollback mobile app”",
        "Roll back",
    ]
    assert served(shop) == LAUNCH_VERSION


def test_a_second_person_approves_and_nobody_does_when_the_app_is_read_only(newcomer, shop):
    def choose_rule(rule):
        with newcomer.page.expect_response("**/api/rule?*"):
            newcomer.page.get_by_label("Rule for changes").select_option(rule)

    window = shop.window
    choose_rule("second-person")
    newcomer.button("Approve a change").click()
    newcomer.sees("set the return window")
    newcomer.button("Approve").click()
    expect(newcomer.thread.locator(".private")).to_contain_text("needs a second person")
    newcomer.become("jo")
    newcomer.button("Approve").click()
    expect(newcomer.thread.get_by_role("button", name="Undo")).to_be_visible()
    assert shop.window != window

    choose_rule("read-only")
    newcomer.button("Approve a change").click()
    newcomer.sees("read-only")
    expect(newcomer.thread.locator("button[data-action=approve]")).to_have_count(0)

    newcomer.button("Follow the story").click()
    newcomer.button("Set that up").click()
    expect(newcomer.page.get_by_label("Rule for changes")).to_have_value("approver")
