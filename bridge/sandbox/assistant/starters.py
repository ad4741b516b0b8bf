"""Fakes the assistant's conversation starters: the prompts that it suggests for an empty conversation.

Each set of starters comes with a context token, which the client may send with the session's first message.
"""

from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.wire import Json, Refusal

DEFAULT_COUNT = 4  # how many starters a request gets if it sets no maximum
STARTERS: list[Json] = [
    {"label": "Explain this app", "icon": "EXPLORE", "sendMessage": "What does this app do?"},
    {"label": "Resume your last session", "icon": "RESUME", "loadSession": {"assistantSessionId": "earlier"}},
    {"label": "Run the evaluations", "icon": "EVALUATE", "sendMessage": "Run the evaluations."},
    {"label": "Add a tool", "icon": "BUILD", "seedPrompt": "Add a tool that "},
]


class Starters:
    """Offers conversation starters, and remembers the context tokens that it issued with them."""

    def __init__(self) -> None:
        self.suggestions = list(STARTERS)
        self.tokens: dict[str, str] = {}  # maps each issued contextToken to its app

    def generate(self, app: str, body: Json) -> Json:
        """Answer a generateOnboardingSuggestions call."""
        schemas("ces.v1beta").check("GenerateOnboardingSuggestionsRequest", body)
        count = body.get("maxSuggestions") or DEFAULT_COUNT
        if count < 0:
            raise Refusal(400, "maxSuggestions must not be negative.")
        token = f"context-{len(self.tokens) + 1}"
        self.tokens[token] = app
        suggestions = [
            {"suggestionId": f"starter-{number}", "source": "RULE"} | suggestion
            for number, suggestion in enumerate(self.suggestions[:count], 1)
        ]
        return {"suggestions": suggestions, "userProfile": "RETURNING", "contextToken": token}

    def check_token(self, token: str, app: str, first_turn: bool) -> None:
        """Refuse a context token unless it was issued for this app and comes with a session's first turn."""
        if self.tokens.get(token) != app:
            raise Refusal(400, "The contextToken was not issued for this app.")
        if not first_turn:
            raise Refusal(400, "A contextToken belongs to a session's first turn.")
