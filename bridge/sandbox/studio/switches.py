"""Defines the switches of the fake CX Agent Studio: options with which a test chooses how it behaves.

An entry is an item of an app's changelog. A run is an execution of the app's evaluations. The draft is the
app's current state, as opposed to a saved version.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal

Callers = Collection[str] | None  # the callers' emails, or None for everyone


@dataclass
class StudioSwitches:
    """Sets limits and rights, and chooses a behaviour wherever Google's documents are silent.

    The first value of each `Literal` is its default. A value such as "400" means a refusal with that status.
    """

    # Documented limits, which the bridge shares with the rest of the project.
    reads_per_minute: int = 600
    writes_per_minute: int = 200
    runs_per_ten_minutes: int = 10
    versions_per_app: int = 200

    # Who has each permission. Anyone else gets a 403.
    may_read_changelogs: Callers = None
    may_read_deployments: Callers = None
    may_read_tools: Callers = None  # and toolsets
    may_read_runs: Callers = None  # and evaluations
    may_read_resources: Callers = None  # the app, its agents, guardrails and examples
    may_patch: Callers = None
    may_run_sessions: Callers = None
    may_read_versions: Callers = None
    may_save_versions: Callers = None
    may_run_evaluations: Callers = None
    read_only_apps: Collection[str] = ()  # apps that nobody may patch, as with an IAM condition

    page_size: int = 50  # the most that a page holds, whatever was asked for
    # Whether a list's first page has no items, only a token for the next page.
    empty_first_page: Literal[False, True] = False
    # Whether resource names in responses hold the project's id or its number.
    project_in_names: Literal["id", "number", "number_in_changelogs"] = "id"
    # The response to a patch with a stale etag, for apps, deployments and evaluations (whose etags are
    # output-only).
    stale_app_etag: Literal["ignored", "409", "400"] = "ignored"
    # The response to an update mask that names a read-only field.
    output_only_in_mask: Literal["refused", "ignored"] = "refused"

    # Seconds until a new entry can be read, or a function that is given the new Entry and returns them.
    changelog_lag: float | Callable[[Any], float] = 0.0
    changelog_order: Literal["newest_first", "oldest_first", "by_name"] = "newest_first"
    # Which of the old and the new resource an update's entry holds. "equal": the new resource twice.
    sides: Literal["both", "no_original", "no_new", "neither", "equal", "changed_fields"] = "both"
    type_in_sides: Literal[False, True] = False  # whether those two resources have an "@type" field
    # What an entry lists as dependentResources. "when_changed": the resources that lost a reference in a
    # delete. "always": the resources that refer to the changed resource, or else the app.
    dependents: Literal["when_changed", "always", "never"] = "when_changed"
    # The field that `resource_name` in a changelog filter is compared with.
    resource_name_filter: Literal["name", "display_name"] = "name"

    # Whom the changelog names as the author of the assistant's edits.
    assistant_author: Literal["caller", "service_agent", "nobody"] = "caller"
    # With "callers", the assistant can edit only if its caller is in `may_patch`.
    assistant_rights: Literal["own", "callers"] = "own"
    # Whether the assistant's edit takes effect at its tool call or at the tool's response.
    write_lands: Literal["with_call", "with_response"] = "with_call"

    # These concern runSession, which talks to the app's own agent. Messages over this quota get a 429.
    lines_per_minute: int | None = None
    ended_session: Literal["400", "restarts", "empty"] = "400"  # for a message after the session's end
    idle_session: Literal["restarts", "continues"] = "restarts"  # after 30 minutes
    unanswered_tool: Literal["400", "answered"] = "400"  # for text sent in place of a tool's response
    diagnostics: Literal[True, False] = True  # whether replies include diagnosticInfo

    # Whether starting an evaluation run adds a changelog entry.
    runs_in_changelog: Literal[True, False] = True
    # The evaluation's field by which a run's summaries are keyed, and whether lists include the summaries.
    summary_keys: Literal["name", "displayName"] = "name"
    summaries_in_list: Literal[True, False] = True
    run_seconds: float = 20.0  # how long a run that was started through the API takes
    # Whether the operation that runEvaluation returns includes the run's name.
    operation_names_run: Literal[True, False] = True

    # The result of saving a version when the draft hasn't changed since the last version.
    unchanged_draft: Literal["earlier_version", "new_version"] = "earlier_version"
    too_many_versions: Literal["429", "400"] = "429"
    snapshots_in_list: Literal[False, True] = False  # whether listed versions include their content
