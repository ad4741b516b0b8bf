"""Reads a drawn diff as a person would, through the sandbox's own reader of cards."""

from bridge import diff
from bridge.sandbox.display.card_text import card_spans

APP = "projects/demo/locations/us/apps/shop"
AGENT = f"{APP}/agents/refunds"
MINUS = "\N{MINUS SIGN}"
ROOM = 19_000


def aside(words):
    return f"\u2039{words}\u203a"


def label(*steps):
    return " \u203a ".join(steps)


def spans(widgets):
    return [span for widget in widgets for span in card_spans(widget["textParagraph"]["text"] + "<br>")]


def text_of(widgets):
    text = "".join(span.text for span in spans(widgets))
    return text.replace("\xa0", " ").replace("\u200b", "").rstrip("\n")


def summary(old, new, room=ROOM, names=None):
    return diff.summarize(diff.compare(old, new, AGENT, names), room)


def in_thread(old, new, room=ROOM, names=None):
    return text_of(summary(old, new, room, names).widgets)


def in_whole(old, new):
    return "\n".join(text_of(page) for page in diff.paginate(diff.compare(old, new, AGENT)))


def marked(old, new):
    """The words that an instruction's diff draws in bold."""
    return [
        span.text
        for span in spans(summary(instruction(old), instruction(new)).widgets)
        if "bold" in span.styles
    ]


def changed_lines(text):
    return [line for line in text.split("\n") if line.startswith((MINUS, "+"))]


def instruction(text):
    return {"instruction": text}


def code(text):
    return {"pythonFunction": {"pythonCode": text}}
