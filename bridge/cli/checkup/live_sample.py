"""For doctor --live: posts a sample message and asks how it looks, since no API says how Chat draws it."""

from bridge.base.values import Json
from bridge.chat import cards
from bridge.chat.markdown import Rendering
from bridge.cli.checkup.finding import Finding, good, unchecked
from bridge.cli.checkup.live_space import LiveSpace
from bridge.cli.deploying.prompts import has_terminal, read_answer
from bridge.diff import compare, summarize

STEP_TITLE = "Testing a step"

_MARKDOWN = """# Sample heading

This sample from chat-bridge doctor is drawn as answers and changes are.

| Tool | Calls | Failed |
|---|---:|---:|
| find_order | 1,204 | 3 |
| refund | 87 | 0 |
"""
_INSTRUCTION = "Greet the customer.\nOffer a refund within {days} days.\nSay goodbye."
_DIFF_BYTES = 4000
_ANSWERS = {"y": "yes", "yes": "yes", "n": "no", "no": "no", "": "not answered"}


def show_sample(space: LiveSpace, patched_answer: str) -> Finding:
    """Post the sample and ask how it looks. If there is no terminal, leave the sample in the space.

    `patched_answer` names a streamed test message that was edited afterwards, or is "". That message had a
    *step* (a progress entry). The API doesn't return steps, so only a person can see whether the edit kept
    it.
    """
    sample = space.post("post the sample", _sample_message())
    if sample is None:
        return space.failure("post the sample")
    statements = ["the heading stands out", "the table's columns line up", "the diff's lines are readable"]
    if patched_answer:
        statements.append("the patched answer still shows its step")

    if not has_terminal():
        space.to_delete.remove(sample)
        if patched_answer:
            space.to_delete.remove(patched_answer)
        return unchecked(
            f"There is no terminal to ask in, so the sample stays in {space.name}. "
            f"See there whether {'; '.join(statements)}."
        )

    print(
        f"\nLook at the app's newest messages in {space.name}, on a phone too. They are deleted afterwards."
    )
    if patched_answer:
        print(f"The patched answer is the one with an added card. Its step was called {STEP_TITLE!r}.")
    answers = {statement: _ask_whether(statement) for statement in statements}
    print()
    for statement, answer in answers.items():
        space.report.note(f"By eye: {statement}", answer)
    if unconfirmed := [statement for statement, answer in answers.items() if answer != "yes"]:
        return unchecked(f"You didn't confirm that {'; '.join(unconfirmed)}. The report has your answers.")
    return good("Everything looks as it should.")


def _sample_message() -> Json:
    """Draw the sample with the code that draws real answers and diffs."""
    rendering = Rendering()
    rendering.feed(_MARKDOWN)
    rendering.finish()
    # The Markdown is rendered in pieces. Each has the markup that it needs at the start of a message (its
    # opener), after another piece (its lead), and at the end of a message (its closer).
    pieces = rendering.pieces
    first, *rest = pieces
    text = first.opener + first.text + "".join(piece.lead + piece.text for piece in rest) + pieces[-1].closer
    old = {"instruction": _INSTRUCTION.format(days=30)}
    new = {"instruction": _INSTRUCTION.format(days=60)}
    fields = compare(old, new, "projects/sample/locations/us/apps/sample/agents/sample")
    widgets = summarize(fields, _DIFF_BYTES).widgets
    return {"text": text, "cardsV2": [cards.card("sample", [cards.section(widgets)])]}


def _ask_whether(statement: str) -> str:
    while True:
        typed = read_answer(f"Is it true that {statement}? [y/n, or Enter to skip] ") or ""
        if typed in _ANSWERS:
            return _ANSWERS[typed]
