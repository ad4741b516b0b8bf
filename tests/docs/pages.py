"""Reads the project's Markdown pages: their headings, links and commands."""

import re
import shlex
import subprocess
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/*.md", "deploy/**/*.md")
    for path in ROOT.glob(pattern)
    if ".terraform" not in path.parts
)

# In the shell that expands a page's commands, each of these only prints its own name and arguments.
_PROGRAMS = ("make", "gcloud", "chat-bridge", ".")


def text_of(page):
    """Return the text of a page, given its path from the repository's root."""
    return (ROOT / page).read_text("utf-8")


def _tokens(text):
    return MarkdownIt().enable("table").parse(text)


def anchors_in(text):
    """Return the anchors that GitHub gives to a page's headings."""
    anchors, tokens = set(), _tokens(text)
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[index + 1].children)
            anchor = first_choice = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            repeats = 0
            while anchor in anchors:
                repeats += 1
                anchor = f"{first_choice}-{repeats}"
            anchors.add(anchor)
    return anchors


def links_in(text):
    """Return the targets of a page's links and images."""
    children = (child for token in _tokens(text) for child in token.children or ())
    return [target for child in children if (target := child.attrGet("href") or child.attrGet("src"))]


def quotes_in(text):
    """Return the first paragraph of each block quote."""
    tokens = _tokens(text)
    return [tokens[index + 2].content for index, each in enumerate(tokens) if each.type == "blockquote_open"]


def commands_in(text, placeholders):
    """Return the arguments of each command in a page's code blocks, as a shell expands them.

    `placeholders` maps what the page tells a reader to replace to the value to put there. No program is run:
    the shell has an empty PATH, so a command that is not in _PROGRAMS fails.
    """
    script = "".join(token.content for token in _tokens(text) if token.type == "fence")
    for placeholder, value in placeholders.items():
        script = re.sub(rf"(?<=[ =]){re.escape(placeholder)}(?=\s)", value, script)
    stand_ins = "".join(f'{name}() {{ printf "%q " {name} "$@"; echo; }}\n' for name in _PROGRAMS)
    shell = subprocess.run(
        ["/bin/bash", "-euc", stand_ins + script], env={"PATH": "/nowhere"}, capture_output=True, text=True
    )
    assert shell.returncode == 0, shell.stderr
    return [shlex.split(line) for line in shell.stdout.splitlines()]
