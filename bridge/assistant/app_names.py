"""Looks up display names for the configured CX Agent Studio apps, since an app's id may be a UUID.

An `app` argument is a resource name: projects/PROJECT/locations/LOCATION/apps/ID.
"""

from collections.abc import Sequence
from contextlib import suppress

from bridge.assistant.client import Assistant
from bridge.base.errors import GoogleError, SignInNeeded

FRESH_SECONDS = 300  # so a renamed app is shown by its new name within five minutes
RETRY_SECONDS = 60  # how soon to try again if a name couldn't be fetched


class AppNames:
    """A cache of the apps' display names. Each process has one."""

    def __init__(self, apps: Sequence[str]) -> None:
        self._apps = apps
        self._stale_at = 0.0
        self.titles: dict[str, str] = {}  # the display names, by the app's resource name

    def learn(self, assistant: Assistant, now: float) -> None:
        """Fetch the display names if the cache is stale. After a failure, apps are shown by their ids."""
        if now >= self._stale_at:
            self.refresh(assistant, now)

    def refresh(self, assistant: Assistant, now: float) -> None:
        """Fetch the display names now. An app that can't be read keeps the name that it had."""
        learned = {}
        with suppress(SignInNeeded):  # the calls need a person's sign-in, so no app can be read yet
            for app in self._apps:
                try:
                    learned[app] = assistant.title_of(app)
                except GoogleError as error:
                    if error.transient:
                        break  # someone is waiting, and the other apps would probably fail too
        self.titles = self.titles | learned
        learned_all = len(learned) == len(self._apps)
        self._stale_at = now + (FRESH_SECONDS if learned_all else RETRY_SECONDS)

    def if_several(self, app: str) -> str:
        """Return the app's name if more than one app is configured, and otherwise ""."""
        return self.of(app) if len(self._apps) > 1 else ""

    def of(self, app: str) -> str:
        """Return the app's display name, adding its id or project if another app could have the same name."""
        _, project, _, location, _, app_id = app.split("/")
        others = [other for other in self._apps if other != app]
        if any(other.endswith(f"/{app_id}") for other in others):
            app_id = f"{app_id} in {project}, {location}"
        if not (title := self.titles.get(app)):
            return app_id
        # An app whose display name is unknown counts as a possible duplicate.
        may_be_shared = any(self.titles.get(other, title) == title for other in others)
        return f"{title} ({app_id})" if may_be_shared else title
