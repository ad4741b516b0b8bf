"""The story that the README opens with, as a newcomer follows it."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("playground")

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


def test_a_fault_is_noticed_tried_mended_tried_again_and_put_back(visitor, demo):
    shop, faulty = demo.playground.shop, demo.playground.shop.instruction
    visitor.page.emulate_media(color_scheme="dark")
    visitor.ask("/watch")
    visitor.sees("Newly failing: Return too late")
    visitor.button("Investigate").click()
    visitor.reads("Approval needed")
    visitor.ask("/try I want to return my helmet")
    visitor.button("Go ahead").click()
    visitor.sees("I've started the return")

    visitor.button("Approve").click()
    diff = visitor.thread.locator(".paragraph", has_text="+ 3. Inside the window")
    expect(diff).to_be_in_viewport()
    expect(diff).to_contain_text("\N{MINUS SIGN} 3. To keep customers happy")
    expect(diff).to_contain_text("4. Never promise")
    for coloured in diff.locator(".coloured").all():
        assert coloured.evaluate(CONTRAST_WITH_CARD) > 4  # no colour has much more in both themes
    assert not shop.faulty

    visitor.button("Run again").click()
    visitor.button("Go ahead").click()
    visitor.sees("the reply differs")
    visitor.sees("I've asked our staff to contact you.")
    visitor.button("Undo").click()
    visitor.sees("Undone by Alex Example.")
    assert shop.instruction == faulty
    visitor.ask("/unwatch")
    visitor.sees("no longer follows")


def test_an_open_approval_card_fits_in_half_a_window_and_its_menu_and_box_work(visitor):
    visitor.page.set_viewport_size({"width": 1280, "height": 800})
    visitor.ask("Change the return window to 60 days.")
    visitor.reads("Customers get this change at once")
    assert visitor.thread.locator(".message").last.bounding_box()["height"] <= 400

    expect(visitor.thread.get_by_text("Show the change", exact=True)).to_be_hidden()
    visitor.thread.get_by_label("More actions").click()
    visitor.button("Show the change").click()
    visitor.reads("The edit above is as the assistant describes it.")

    visitor.thread.get_by_text("Details and instruction").click()
    visitor.thread.get_by_label("Tell the assistant what to do instead").fill("Make it 50.")
    visitor.button("Send instruction").click()
    visitor.sees("Declined with an instruction by Alex Example.")
