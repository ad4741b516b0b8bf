"""What would stop a deploy half-way: an old gcloud, no billing, or a permission that the operator lacks."""

from bridge.base.errors import GoogleError
from bridge.cli.deploying.access import member
from bridge.cli.deploying.callers import Callers, permitted
from bridge.cli.deploying.gcloud import GcloudFailed
from bridge.cli.deploying.project import Project

OLDEST_GCLOUD = 511  # the first with run deploy --build-service-account

# A role that has the permission, by how the permission's name starts.
_ROLES = {
    "appengine.applications": "appengine.appCreator",
    "appengine": "appengine.appAdmin",
    "artifactregistry": "artifactregistry.admin",
    "cloudbuild": "cloudbuild.builds.editor",
    "cloudsql": "cloudsql.admin",
    "cloudtasks": "cloudtasks.admin",
    "iam.roles": "iam.roleAdmin",
    "iam.serviceAccounts.actAs": "iam.serviceAccountUser",
    "iam": "iam.serviceAccountAdmin",
    "logging": "logging.configWriter",
    "monitoring": "monitoring.editor",
    "resourcemanager": "resourcemanager.projectIamAdmin",
    "run": "run.admin",
    "secretmanager": "secretmanager.admin",
    "serviceusage": "serviceusage.serviceUsageAdmin",
    "storage": "storage.admin",
}


def check_gcloud(project: Project) -> None:
    version = str(project.gcloud.json("version").get("Google Cloud SDK", ""))
    if (major := version.partition(".")[0]).isdecimal() and int(major) < OLDEST_GCLOUD:
        project.survey.block(
            f"gcloud is version {version}, and deploy needs {OLDEST_GCLOUD} or later. You can run "
            "gcloud components update, upgrade its package, or use Cloud Shell."
        )


def check_billing(project: Project) -> None:
    try:
        billed = project.run("billing", "projects", "describe", project.id).get("billingEnabled")
    except GcloudFailed:
        project.survey.note(f"Not checked: whether {project.id} has billing, which gcloud couldn't read.")
        return
    if not billed:
        project.survey.block(
            f"{project.id} has no open billing account. Someone with roles/billing.user on one can link it: "
            f"gcloud billing projects link {project.id} --billing-account=ACCOUNT_ID"
        )


def check_permissions(project: Project, callers: Callers) -> None:
    for owner, needs in project.survey.needs.items():
        try:
            lacking = needs.keys() - permitted(callers.operator, owner, needs)
        except GoogleError as error:
            project.survey.note(f"Not checked: your permissions on {owner}. Google answered {error}")
            continue
        for role in sorted(set(map(_role_with, lacking))):
            permissions = sorted(each for each in lacking if _role_with(each) == role)
            ways_round = "".join(dict.fromkeys(f"\n{needs[each]}" for each in permissions if needs[each]))
            project.survey.block(
                f"You lack {', '.join(permissions)} on {owner}. An Owner of that project can run: "
                f"gcloud projects add-iam-policy-binding {owner} --member={member(project.operator)} "
                f"--role={role}{ways_round}"
            )


def _role_with(permission: str) -> str:
    return next(f"roles/{role}" for start, role in _ROLES.items() if permission.startswith(start))
