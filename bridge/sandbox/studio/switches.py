"""The switches of the fake CX Agent Studio."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal

Callers = Collection[str] | None  # their emails; None is everyone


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

    # Rights. Anyone else gets a 403.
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
    empty_first_page: Literal[False, True] = False
    project_in_names: Literal["id", "number", "number_in_changelogs"] = "id"
    # A patch with a stale etag of an app, a deployment or an evaluation, whose etags are output-only.
    stale_app_etag: Literal["ignored", "409", "400"] = "ignored"
    output_only_in_mask: Literal["refused", "ignored"] = "refused"

    # Seconds until an entry can be read, or a function of the Entry. It is asked once, at the write.
    changelog_lag: float | Callable[[Any], float] = 0.0
    changelog_order: Literal["newest_first", "oldest_first", "by_name"] = "newest_first"
    # Which of the old and the new resource an update's entry holds. "equal": the new resource twice.
    sides: Literal["both", "no_original", "no_new", "neither", "equal", "changed_fields"] = "both"
    type_in_sides: Literal[False, True] = False
    # An entry's dependentResources. "when_changed": those that lost a reference in a delete.
    # "always": any that refer to the resource, or else the app.
    dependents: Literal["when_changed", "always", "never"] = "when_changed"
    resource_name_filter: Literal["name", "display_name"] = "name"

    # The assistant's edits: their author, whether `may_patch` binds them, and when in a tool call they land.
    assistant_author: Literal["caller", "service_agent", "nobody"] = "caller"
    assistant_rights: Literal["own", "callers"] = "own"
    write_lands: Literal["with_call", "with_response"] = "with_call"

    lines_per_minute: int | None = None  # runSession gets a 429 beyond it
    ended_session: Literal["400", "restarts", "empty"] = "400"
    idle_session: Literal["restarts", "continues"] = "restarts"  # after 30 minutes
    unanswered_tool: Literal["400", "answered"] = "400"  # text while the client owes a tool's response
    diagnostics: Literal[True, False] = True

    runs_in_changelog: Literal[True, False] = True  # those of `start_run`
    summary_keys: Literal["name", "displayName"] = "name"
    summaries_in_list: Literal[True, False] = True
    run_seconds: float = 20.0  # how long a run that was started through the API takes
    operation_names_run: Literal[True, False] = True  # in the reply to runEvaluation

    # What saving a draft gives if it hasn't changed since the last version.
    unchanged_draft: Literal["earlier_version", "new_version"] = "earlier_version"
    too_many_versions: Literal["429", "400"] = "429"
    snapshots_in_list: Literal[False, True] = False
