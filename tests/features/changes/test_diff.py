"""Lines, and the credentials that must not be among them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.features.changes import diff
from bridge.studio.resources import Entry
from bridge.studio.secrets import Hider


def compared(old, new, context=None):
    entry = Entry(name="e", action="Update", original_resource=old, new_resource=new)
    return dict(diff.compare(entry, context))


@settings(max_examples=60)
@given(
    *[
        st.lists(
            st.sampled_from(["a\n", "b\n", "c. ", "d\n", "e\n", "f\n", "word " * 50, "x" * 300]), max_size=30
        ).map("".join)
    ]
    * 2
)
def test_the_rows_give_both_sides_back(old, new):
    rows = compared({"text": old}, {"text": new}).get("text", [])
    for side, other in ((old, diff.ADDED), (new, diff.REMOVED)) if old != new else ():
        assert "".join(line for sign, line in rows if sign != other) == side.replace("\n", "")
    assert bool(rows) == (old != new)


def test_an_edit_in_one_long_paragraph_shows_its_sentence():
    old = " ".join(f"Sentence {n} is here." for n in range(500))
    [rows] = compared({"text": old}, {"text": old.replace("250 is", "250 was")}, 0).values()
    assert [row for row in rows if row[1]] == [
        ("\u2212", "Sentence 250 is here. "),
        ("+", "Sentence 250 was here. "),
    ]


def test_a_long_insertion_and_a_moved_line_leave_the_rest_alone():
    old = [f"Line {n}" for n in range(3000)]
    new = [old[-1], *old[:10], *(f"New {n}" for n in range(2000)), *old[10:-1]]
    [rows] = compared({"text": "\n".join(old)}, {"text": "\n".join(new)}).values()
    assert [line for sign, line in rows if sign == diff.REMOVED] == ["Line 2999"]


def test_items_with_names_are_compared_by_name():
    a, b = {"name": "a", "description": "One"}, {"name": "b", "description": "Two"}
    assert compared({"variables": [b]}, {"variables": [a, b]}) == {
        "variables \u203a a \u203a description": [("+", "One")]
    }


@pytest.mark.parametrize(
    "text",
    [
        'API_KEY = "s3cretvalue"',
        "headers = {'x-api-key': 's3cretvalue'}",
        'token: str = "s3cretvalue"',
        'os.environ["DB_PASSWORD"] = "s3cretvalue"',
        "The password is s3cretvalue",
        "password: s3cretvalue",
        "Authorization: Bearer s3cretvalue",
        '"Authorization": f"Basic s3cretvalue=="',
        "postgresql://admin:s3cretvalue@db.example/x",
        "https://api.example/v1?key=s3cretvalue&x=1",
        "AIzas3cretvalueAAAAAAAA",
        "sk-s3cretvalueAAAAAAAA",
        "0123456789abcdefs3cretvalue0123",
        "-----BEGIN RSA PRIVATE KEY-----\nAA\ns3cretvalue\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_secret_in_text_is_hidden(text):
    hidden = Hider().within(f"Before. {text} after.")
    assert ("s3cret" in hidden, hidden.startswith("Before. "), hidden.endswith(" after.")) == (
        False,
        True,
        True,
    )


@pytest.mark.parametrize(
    "text",
    [
        "Never ask for the password. The key is patience.",
        "Give basic information about the bearer of the card.",
        "token = fetch_token(context)",
        "max_tokens = 10000",
        "Offer the basic 12-month plan. The key is 24-hour service.",
        "{@TOOL: getOrderStatusByCustomerIdV2}",
        "{@TOOL: look_up_order_by_customer_number_v2}",
        "agents/3f2b8c1e-1111-4222-8333-444455556666",
    ],
)
def test_ordinary_text_is_not(text):
    assert Hider().within(text) == text


def test_a_changed_credential_shows_as_changed():
    old, new = (
        {"variables": [{"name": "api_key", "schema": {"default": value}}]} for value in ("one", "two")
    )
    assert list(compared(old, new).values()) == [[("\u2212", "[hidden 1]"), ("+", "[hidden 2]")]]
