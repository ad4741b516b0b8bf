"""Google's roles, and what each command takes of the person who runs it."""


def _each(kinds, verbs):
    return {f"{kind}.{verb}" for kind in kinds.split() for verb in verbs.split()}


_CES = "apps agents examples tools guardrails toolsets deployments appVersions evaluations evaluationRuns"
_CES = " ".join(f"ces.{kind}" for kind in _CES.split())
_INSIGHTS = "contactcenterinsights.conversations contactcenterinsights.analyses"
_VIEWER = _each(f"{_CES} ces.changelogs ces.operations ces.assistantSessions ces.conversations", "get list")
_VIEWER |= _each(f"{_INSIGHTS} resourcemanager.projects", "get list")
_CLIENT = {"ces.sessions.runSession", "ces.sessions.bidiRunSession", "ces.tools.execute"}
_WRITE = "create update delete"
_EDITOR = _VIEWER | _CLIENT | _each(_CES, _WRITE)

PREDEFINED = {
    "roles/ces.viewer": _VIEWER,
    "roles/ces.appEditor": _VIEWER | _each("ces.apps ces.appVersions", _WRITE),
    "roles/ces.agentEditor": _VIEWER | _CLIENT | _each("ces.agents ces.examples", _WRITE),
    "roles/ces.toolsEditor": _VIEWER | _CLIENT | _each("ces.tools ces.toolsets", _WRITE),
    "roles/ces.editor": _EDITOR,
    "roles/ces.admin": _EDITOR | _each(f"{_INSIGHTS} ces.conversations", "delete"),
    "roles/serviceusage.serviceUsageConsumer": {"serviceusage.services.use"},
}
# Projects can be listed only in a folder or an organisation, so a project's role can't have that.
TESTABLE = set().union(*PREDEFINED.values(), _each("ces.assistantSessions", "create delete"))
TESTABLE -= {"resourcemanager.projects.list"}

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
