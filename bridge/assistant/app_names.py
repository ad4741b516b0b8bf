"""The configured apps, by the names that people know. An id may be a UUID, which tells nobody anything."""

from collections.abc import Sequence
from contextlib import suppress

from bridge.assistant.client import Assistant
from bridge.base.errors import GoogleError, SignInNeeded

FRESH_SECONDS = 3600
RETRY_SECONDS = 60


class AppNames:
    """One for a process."""

    def __init__(self, apps: Sequence[str]) -> None:
        self._apps = apps
        self._stale_at = 0.0
        self.titles: dict[str, str] = {}

    def learn(self, assistant: Assistant, now: float) -> None:
        """Never fails: the ids will do."""
        if now < self._stale_at:
            return
        learned = {}
        with suppress(SignInNeeded):
            for app in self._apps:
                try:
                    learned[app] = assistant.title_of(app)
                except GoogleError as error:
                    if error.passing:
                        break  # someone is waiting
        self.titles = self.titles | learned
        self._stale_at = now + (FRESH_SECONDS if len(learned) == len(self._apps) else RETRY_SECONDS)

    def if_several(self, app: str) -> str:
        return self.of(app) if len(self._apps) > 1 else ""

    def of(self, app: str) -> str:
        """No two apps get the same name."""
        _, project, _, location, _, app_id = app.split("/")
        others = [other for other in self._apps if other != app]
        if any(other.endswith(f"/{app_id}") for other in others):
            app_id = f"{app_id} in {project}, {location}"
        if not (title := self.titles.get(app)):
            return app_id
        may_be_shared = any(self.titles.get(other, title) == title for other in others)
        return f"{title} ({app_id})" if may_be_shared else title
