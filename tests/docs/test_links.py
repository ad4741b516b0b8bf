"""Every link between the pages leads somewhere, and the README leads to every page."""

import re

import pytest

from tests.docs.pages import PAGES, ROOT, anchors_in, links_in, text_of


def broken_links(page, text):
    """Return the links to files or headings that don't exist. Links to the web aren't followed."""
    broken = []
    for link in links_in(text):
        if re.match("https?:|mailto:", link):
            continue
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors_in(target.read_text("utf-8"))):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES)
def test_every_link_and_anchor_exists(page):
    assert broken_links(page, text_of(page)) == []


def test_a_missing_file_heading_or_picture_is_found():
    text = "| [a](gone.md) |\n|---|\n| [b](deploy.md#gone) [c](deploy.md#sign-in) [d](#gone) ![e](gone.png) |"
    assert broken_links("docs/access.md", text) == ["gone.md", "deploy.md#gone", "#gone", "gone.png"]


def test_the_readme_links_to_every_page_of_the_manual():
    linked = {link.partition("#")[0] for link in links_in(text_of("README.md"))}
    assert {page for page in PAGES if page.startswith("docs/")} - linked == set()


def test_every_page_that_the_code_names_exists():
    sources = (path.read_text("utf-8") for path in (ROOT / "bridge").rglob("*.py"))
    named = {page for source in sources for page in re.findall(r"\bdocs/\w+\.md", source)}
    assert "docs/deploy.md" in named
    assert named - set(PAGES) == set()
