"""Explains to users why a call to Google failed during a release, and decides whether to retry the call."""

from bridge.api import Services
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.memory import TooLarge
from bridge.features.releases.state import Actor

Trouble = GoogleError | SignInNeeded | TooLarge
TROUBLES = (GoogleError, SignInNeeded, TooLarge)

RETRY_SECONDS = (2, 5, 15, 45)  # together they outlast Google's per-minute quotas


def is_temporary(error: Trouble) -> bool:
    """Return whether a retry could succeed. TooLarge counts, since more memory may be free later."""
    return isinstance(error, TooLarge) or (isinstance(error, GoogleError) and error.transient)


def retry_delay(error: Trouble, failures: int) -> float | None:
    """Return how long to wait after this many earlier failures, or None to give up."""
    if is_temporary(error) and failures < len(RETRY_SECONDS):
        return RETRY_SECONDS[failures]
    return None


def explain(services: Services, error: Trouble, task: str, actor: Actor, role: str = "ces.viewer") -> str:
    """Return a sentence that says why `task`, such as "save the draft", failed.

    `actor` is the person for whom it was attempted, and `role` is the IAM role that the task needs.
    """
    if isinstance(error, SignInNeeded):
        return f"I couldn't {task}, because the sign-in of {actor.name} has ended."
    if isinstance(error, TooLarge):
        return f"I couldn't {task}, because the app is too large for the memory that I have free."
    if error.code == 403 and services.uses_sign_in:
        return f"{actor.name} lacks the right to {task}. That needs a role such as roles/{role}."
    if error.code == 403:
        return f"I lack the right to {task}. Whoever runs this Chat app can see why with chat-bridge doctor."
    if error.code == 429:
        return (
            f"I couldn't {task}, because the project has used up a quota at Google. Try again in ten minutes."
        )
    if error.code == 404:
        return f"I couldn't {task}, because the deployment or a version no longer exists."
    if error.transient:
        return f"I couldn't {task}, because Google isn't answering. Try again shortly."
    return f"Google refused to {task} ({error.status}). Check in CX Agent Studio whether the app is locked."
