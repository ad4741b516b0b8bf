"""The page under ordinary haste: quick messages, double clicks, reloads, scrolling and small screens."""

import pytest
from playwright.sync_api import expect

from bridge.sandbox.playground.timeline import MAX_ROWS

pytestmark = pytest.mark.xdist_group("playground")

TALL = "A line.\n\n" * 40


def test_a_message_sent_during_an_answer_goes_below_it_and_into_view(visitor, demo):
    page, held = visitor.page, []
    demo.answer_in_stages(f"{TALL}Early words.", "Late words.")
    page.route("**/api/send?*", lambda route: held.append(route), times=1)
    visitor.ask("The first question")
    visitor.ask("Before its thread is known")
    while not held:
        page.evaluate("0")  # lets Playwright hand the request over
    held[0].continue_()
    visitor.sees("The first question")
    visitor.sees("Before its thread is known")
    visitor.sees("Early words.")
    visitor.ask("/status")
    expect(visitor.thread.get_by_text("/status", exact=True)).to_be_attached()
    expect(visitor.thread.locator("article").last).to_be_in_viewport()
    expect(visitor.thread.locator("article").last).not_to_contain_text("Early words.")
    visitor.ask("stop")
    visitor.sees("Stopped.")
    visitor.reads("has no script for")
    shown = visitor.thread.inner_text()
    assert shown.index("Early words.") < shown.index("/status")

    first = page.locator(".thread").first
    demo.answer_in_stages(f"{TALL}Up here.")
    first.get_by_role("button", name="Reply in thread").click()
    visitor.ask("In an earlier thread")
    expect(first.get_by_text("Up here.")).to_be_in_viewport()


def test_each_viewer_keeps_its_own_draft_and_a_reload_keeps_the_viewer(visitor, demo):
    page = visitor.page
    for name in ("one.txt", "mistake.txt", "two.txt"):
        visitor.attach(name)
    visitor.button("mistake.txt · remove").click()
    visitor.box.fill("Half typed")
    for leave, come_back in (
        (lambda: visitor.become("sam"), lambda: visitor.become("alex")),
        (visitor.button("Direct chat").click, visitor.button("# Agent builders").click),
    ):
        leave()
        expect(visitor.box).to_be_empty()
        expect(page.get_by_text("· remove")).to_have_count(0)
        come_back()
        expect(visitor.box).to_have_value("Half typed")
    visitor.button("Send").click()
    visitor.reads("These files reached")
    uris = demo.harness.assistant.turns[-1].request["attachedGcsUris"]
    assert [uri.rpartition("/")[2] for uri in uris] == ["one.txt", "two.txt"]

    visitor.become("sam")
    visitor.button("Direct chat").click()
    page.reload()
    expect(visitor.box).to_have_attribute("placeholder", "Ask, or type /help")
    expect(page.get_by_label("You are")).to_have_value("sam")
    expect(visitor.button("Direct chat")).to_have_attribute("aria-current", "true")


def test_a_double_click_is_one_press_and_a_copy_is_listed_as_one(visitor, demo):
    page, clicks = visitor.page, []
    visitor.button("Approve a change").click()
    visitor.sees("Approval needed")
    approve = visitor.button("Approve").element_handle()
    with page.expect_request("**/api/click?*") as first:
        page.on("request", note := lambda request: "/api/click" in request.url and clicks.append(request))
        approve.dblclick()
    visitor.reads("Updated the agent returns_desk")
    page.remove_listener("request", note)
    assert len(clicks) == 1
    headers = {"X-Playground": "key="}
    late = page.request.post(first.value.url, data=first.value.post_data, headers=headers)
    assert "no longer has the button “Approve”" in late.json()["error"]

    visitor.ask("/sessions")
    for _ in range(2):
        page.get_by_role("button", name="Continue a copy").first.press("Enter")
        page.wait_for_timeout(1200)  # the bridge ignores a second click within a second
    visitor.sees("already made a copy")
    visitor.ask("/sessions")
    expect(visitor.thread.get_by_text("Copy of: Change the return window")).to_have_count(1)


def test_a_citation_closes_with_its_text_and_a_message_can_be_asked_about(visitor, demo):
    page, card = visitor.page, visitor.page.get_by_role("tooltip")
    visitor.button("Explain an agent").click()
    visitor.sees("Explain how")
    visitor.reads("Worth fixing")
    cited = visitor.thread.locator(".cited").first
    cited.hover()
    expect(card).to_be_visible()
    visitor.button("Direct chat").press("Enter")
    expect(card).to_be_hidden()
    page.mouse.move(0, 0)
    visitor.button("# Agent builders").press("Enter")
    cited.focus()
    expect(card).to_be_visible()
    page.get_by_role("region", name="Messages").evaluate("each => each.scrollTo(0, 0)")
    page.set_viewport_size({"width": 1000, "height": 400})
    expect(card).to_be_hidden()

    demo.answer_in_stages("Because of the window.")
    visitor.thread.get_by_role("button", name="Ask about this").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Explain how the returns agent works.")
    page.get_by_label("Your question").fill("Why ask that?")
    visitor.button("Ask").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    visitor.reads("Because of the window.")
    assert demo.harness.assistant.turns[-1].message.endswith("returns agent works.\n\nWhy ask that?")


def test_a_full_timeline_follows_its_end_unless_a_row_is_being_read(visitor, demo):
    page, timeline = visitor.page, visitor.timeline

    def more(title, count=30):
        """Returns the last new row, once it is drawn."""
        with demo.harness.sandbox.lock:
            for number in range(count):
                demo.playground._timeline.note(f"{title} {number + 1}.")
        expect(last := timeline.get_by_text(f"{title} {count}.")).to_be_attached()
        return last

    def stays(row, title):
        top = row.bounding_box()["y"]
        expect(last := more(title)).not_to_be_in_viewport()
        assert row.bounding_box()["y"] == pytest.approx(top, abs=2)
        return last

    expect(more("Filling", MAX_ROWS)).to_be_in_viewport()
    expect(more("Replacing")).to_be_in_viewport()

    visitor.ask("A row for the assistant")
    visitor.reads("has no script for")
    demo.harness.wait_for(demo.harness.at_rest)
    more("At rest", 1)
    # A handle, since a locator would move on to any later call, such as an operation's poll.
    row = timeline.locator("summary", has=page.locator(".to-assistant")).last.element_handle()
    assert row.eval_on_selector(".source", "each => each.scrollWidth <= each.clientWidth")
    row.click()
    expect(timeline.locator("details[open] pre")).not_to_be_empty()
    last = stays(row, "While open")
    row.click()
    expect(last).to_be_in_viewport()

    row.scroll_into_view_if_needed()
    stays(row, "While scrolled up").scroll_into_view_if_needed()
    timeline.evaluate("each => each.scrollTo(0, each.scrollHeight)")
    expect(last := more("At the end again")).to_be_in_viewport()

    with_time = last.text_content()
    page.reload()
    expect(last).to_have_text(with_time)
    expect(page.get_by_text("Every third write is refused")).to_be_in_viewport()


def test_all_is_within_reach_on_a_small_phone_and_on_its_side(visitor):
    page = visitor.page
    visitor.ask("/help")
    visitor.sees("/sessions")
    for width, height in ((390, 844), (320, 568), (740, 360), (568, 320)):
        page.set_viewport_size({"width": width, "height": height})
        expect(visitor.button("Reply in thread")).to_be_in_viewport()
        for label in ("Explain an agent", "Choose options", "A very long answer", "Send", "Inspector"):
            expect(visitor.button(label)).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        visitor.button("Inspector").click()
        assert visitor.timeline.bounding_box()["height"] > height / 3
        expect(visitor.timeline.get_by_role("listitem").last).to_be_in_viewport()
        expect(visitor.button("Kill the bridge")).to_be_in_viewport(ratio=0.99)
        expect(visitor.button("Save as a fixture")).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        visitor.button("# Agent builders").click()
    page.reload()
    expect(page.get_by_text("Scripted messages", exact=True)).to_be_visible()
    expect(visitor.button("Explain an agent")).to_be_hidden()  # folded, to leave room for messages
