"""Google's roles, and what each command takes of the person who runs it."""


def _each(kinds, verbs):
    return {f"{kind}.{verb}" for kind in kinds.split() for verb in verbs.split()}


def _ces(kinds, verbs):
    return {f"ces.{each}" for each in _each(kinds, verbs)}


# Written apart from the data file that deploy reads. test_roles.py compares both with Google's own list.
_PARTS = "agents examples tools toolsets guardrails"
_TESTS = "evaluations evaluationDatasets evaluationExpectations"
_RESULTS = "evaluationRuns evaluationResults"
_INSIGHTS = "contactcenterinsights.conversations"
_VIEWER = _ces(f"apps appVersions deployments changelogs {_PARTS} {_TESTS} {_RESULTS}", "get list")
_VIEWER |= _ces("assistantSessions conversations locations operations", "get list")
_VIEWER |= _ces("securitySettings", "get") | _each(_INSIGHTS, "get list generateSignedAudio")
_CLIENT = _ces("sessions", "runSession bidiRunSession") | _ces("tools", "execute")
_WRITE = "create update delete"
_APP_WRITES = _ces("apps", f"{_WRITE} export import runEvaluation")
_APP_WRITES |= _ces("appVersions", "create delete restore")
_TEST_WRITES = _ces(_TESTS, _WRITE) | _ces(_RESULTS, "delete")
_TEST_WRITES |= {"ces.evaluations.export", "ces.apps.runEvaluation"}

PREDEFINED = {
    "roles/ces.viewer": _VIEWER,
    "roles/ces.client": _CLIENT,
    "roles/ces.appEditor": _VIEWER | _APP_WRITES,
    "roles/ces.agentEditor": _VIEWER | _CLIENT | _ces("agents examples", _WRITE),
    "roles/ces.toolsEditor": _VIEWER | _CLIENT | _ces("tools toolsets", _WRITE),
    "roles/ces.guardrailsEditor": _VIEWER | _CLIENT | _ces("guardrails", _WRITE),
    "roles/ces.evalsEditor": _VIEWER | _CLIENT | _TEST_WRITES,
    "roles/ces.deploymentEditor": _VIEWER | _ces("deployments", _WRITE),
    "roles/ces.securitySettingsEditor": _VIEWER | _ces("securitySettings", "update"),
}
PREDEFINED["roles/ces.admin"] = set().union(
    *PREDEFINED.values(),
    {"ces.assistantSessions.create", "ces.conversations.delete"},
    _ces("operations", "cancel delete"),
    _each(_INSIGHTS, f"{_WRITE} export upload"),
)
PREDEFINED["roles/serviceusage.serviceUsageConsumer"] = {"serviceusage.services.use"}
# No predefined role can delete a session. A test adds it to Cloud.unsupported if a custom role can't either.
TESTABLE = set().union(*PREDEFINED.values(), {"ces.assistantSessions.delete"})

_BUILD = "cloudbuild.builds.create iam.serviceAccounts.actAs"
TAKES = {
    command: permissions.split()
    for command, permissions in {
        "services enable": "serviceusage.services.enable",
        "iam service-accounts create": "iam.serviceAccounts.create",
        "iam service-accounts add-iam-policy-binding": "iam.serviceAccounts.setIamPolicy",
        "iam roles create": "iam.roles.create",
        "iam roles update": "iam.roles.update",
        "projects get-iam-policy": "resourcemanager.projects.getIamPolicy",
        "projects add-iam-policy-binding": "resourcemanager.projects.setIamPolicy",
        "projects remove-iam-policy-binding": "resourcemanager.projects.setIamPolicy",
        "tasks queues create": "cloudtasks.queues.create",
        "tasks queues add-iam-policy-binding": "cloudtasks.queues.setIamPolicy",
        "storage buckets list": "storage.buckets.list",
        "storage buckets create": "storage.buckets.create",
        "secrets create": "secretmanager.secrets.create",
        "secrets versions add": "secretmanager.versions.add",
        "secrets add-iam-policy-binding": "secretmanager.secrets.setIamPolicy",
        "sql instances create": "cloudsql.instances.create",
        "sql instances patch": "cloudsql.instances.update",
        "sql databases create": "cloudsql.databases.create",
        "sql users create": "cloudsql.users.create",
        "sql backups create": "cloudsql.backupRuns.create",
        "run deploy": f"run.services.create run.services.setIamPolicy {_BUILD}",
        "app create": "appengine.applications.create",
        "app deploy": f"appengine.versions.create {_BUILD}",
        "app services set-traffic": "appengine.services.update",
    }.items()
}
# An Owner has this on the project's buckets, but not on the project.
NOT_ON_A_PROJECT = {"storage.buckets.setIamPolicy"}
