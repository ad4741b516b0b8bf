"""Lists of people as they are pasted, and BRIDGE_RECORD taken for a switch."""

from pathlib import Path

import pytest

from bridge.cli.deploying.environment import read_as
from bridge.cli.deploying.step import Problem


def read(name, value):
    """As deploy does, which loads the settings as the server would."""
    return getattr(read_as(f"BRIDGE_{name.upper()}", value, f"--{name}"), name)


@pytest.mark.parametrize("name", ["allow", "approvers"])
@pytest.mark.parametrize(
    "value",
    [
        "user:kim@example.com,domain:example.org",
        "MAILTO:Kim@example.com?subject=Hi Domain: @example.org",
        "- user:kim@example.com\r\n- domain:example.org\r\n",
        '["user:kim@example.com", "domain:example.org"]',
        "Kim O. Lee <kim@example.com>; example.org.",
        '"Lee, Kim" <kim@example.com>, example.org',
        'example.org, "Lee, Kim" <mailto:kim@example.com>',
        "kim@example.com <kim@example.com>,example.org",
        "[kim@example.com](mailto:kim@example.com) `example.org`",
        "\u202akim@example.com\u202c,\u200bexample.org",
    ],
)
def test_pasted_people_are_read_as_meant(name, value):
    assert read(name, value).entries == {"kim@example.com", "example.org"}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("group:example.com", "names no group"),
        ("group:<team@example.com>", "group"),
        ("team@googlegroups.com", "Give it as group:team@googlegroups.com"),
        ("serviceAccount:ci@p.iam.gserviceaccount.com", "service account"),
        ("deleted:user:kim@example.com?uid=1", "deleted account"),
        ("user:example.com", "names no person"),
        ("domain:kim@example.com", "not a domain"),
        ("*.example.com", "List each subdomain"),
        ("https://example.com/", "web address"),
        ("email:kim@example.com", "not an email"),
        ("allow=kim@example.com", "not an email"),
        ("kim..lee@example.com", "not an email"),
        ("kim@example.com/sam@example.com", "not an email"),
        ("10.0.0.1", "not an email"),
        ("kim.lee <kim@example.com>", "not an email"),
    ],
)
def test_an_entry_that_can_match_nobody_is_refused_with_its_cause(entry, cause):
    with pytest.raises(Problem, match=f"^--allow: .*{cause}"):
        read("allow", f"example.org,{entry}")


@pytest.mark.parametrize("value", ["false", "False", "0", "no", "OFF", "none", "disabled"])
def test_recording_can_be_switched_off(value):
    assert read("record", value) is None


def test_recording_needs_a_folder():
    with pytest.raises(Problem, match="Give a folder"):
        read("record", "true")
    assert (read("record", "./true"), read("record", "~/x")) == (Path("true"), Path.home() / "x")


@pytest.mark.parametrize("url", ["https://a.example/<path>", "https://a.example/a b", "https://a.example/#a"])
def test_a_url_that_chat_cannot_post_to_is_refused(url):
    with pytest.raises(Problem, match="--url"):
        read("url", url)
