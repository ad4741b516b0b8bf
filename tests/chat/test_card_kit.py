"""The builders of primary buttons, menus, lists and collapsibles, as the sandbox's Chat takes them."""

import pytest

from bridge.chat import cards
from bridge.sandbox.base.wire import Refusal
from bridge.sandbox.chat import Content
from bridge.sandbox.chat.rules import check_cards
from bridge.sandbox.display.drawing import draw


def button(label):
    return cards.action_button(label, "https://bridge.example.com/chat", label.lower(), "1")


def accepted(sections):
    content = Content(cards=[cards.card("card", sections)])
    check_cards(content)
    return content


def test_buttons_in_a_menu_and_in_a_collapsible_can_be_chosen():
    row = cards.button_row([cards.primary(button("Yes")), cards.menu(button("Later"))])
    content = accepted(cards.sections([row, cards.collapsible("More", cards.button_row([button("No")]))]))
    assert [each["text"] for each in content.buttons] == ["Yes", "Later", "No"]
    assert draw(content).plain.splitlines() == ["┃ [ Yes ]  ⋮ [ Later ]", "┃ ▾ More", "┃ [ No ]"]


def test_a_collapsible_hides_only_its_own_widgets():
    before, hidden, after = map(cards.paragraph, ("before", "hidden", "after"))
    first, second = cards.sections([before, cards.collapsible("More", hidden), after])
    assert first["widgets"] == [before, hidden]
    assert first["uncollapsibleWidgetsCount"] == 1
    assert second == {"widgets": [after]}


def test_lists_and_quiet_lines_keep_markup_as_text():
    widgets = [cards.bullets(["<b>a"], title="<i>"), cards.numbered(["b & c"]), cards.quiet("</font>d")]
    lines = draw(accepted(cards.sections(widgets))).plain.splitlines()
    assert lines == ["┃ <i>", "┃ • <b>a", "┃ 1. b & c", "┃ </font>d"]


@pytest.mark.parametrize(
    "items", [[], [{"text": "No action"}], [cards.menu(button("A")) | {"text": "Nested"}]]
)
def test_chat_refuses_a_malformed_menu(items):
    opener = {"text": "More", "onClick": {"overflowMenu": {"items": items}}}
    with pytest.raises(Refusal, match="overflowMenu"):
        accepted([cards.section([cards.button_row([opener])])])


@pytest.mark.parametrize(
    "options",
    [
        {"uncollapsibleWidgetsCount": 1},
        {"collapsible": True, "collapseControl": {"expandButton": {"text": "More"}}},
    ],
)
def test_chat_refuses_collapsing_that_would_have_no_effect(options):
    with pytest.raises(Refusal, match="collapseControl"):
        accepted([cards.section([cards.paragraph("text")]) | options])
