"""Finds what would stop a deploy half-way, such as an old gcloud, no billing or a missing permission.

Findings are collected in `project.preflight`, where `block` records an obstacle and `note` a warning. The
*operator* is the person who runs deploy.
"""

from bridge.base.errors import GoogleError
from bridge.cli.deploying.access import member
from bridge.cli.deploying.callers import Callers, permitted
from bridge.cli.deploying.cloud_run import CloudRun
from bridge.cli.deploying.gcloud import GcloudFailed
from bridge.cli.deploying.project import Project
from bridge.cli.deploying.step import Problem

OLDEST_GCLOUD = 511  # the first with run deploy --build-service-account

# The role to suggest for a permission, by how the permission's name starts. The first match counts.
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


def refuse_if_terraform_manages(project: Project) -> None:
    """Raise Problem if Terraform manages any bridge in this project.

    A second bridge would share the first one's service account, queue and database, and deploy would revoke
    roles that Terraform granted.
    """
    if CloudRun.api not in project.apis:
        return
    try:
        listed = project.run("run", "services", "list") or []
    except GcloudFailed:
        project.preflight.note(
            "Not checked: whether Terraform manages a bridge on Cloud Run in this project."
        )
        return
    for service in map(CloudRun(project).parse, listed):
        if service.is_bridge and service.managed_by_terraform:
            raise Problem(
                f"Terraform manages the Cloud Run service {service.name} in {project.id}, so deploy changes "
                "nothing here. Make the change in Terraform and apply it. To register its Chat app, run: "
                f"chat-bridge register --project {project.id}"
            )


def check_gcloud(project: Project) -> None:
    """Block the deploy if gcloud is too old."""
    version = str(project.gcloud.json("version").get("Google Cloud SDK", ""))
    major = version.partition(".")[0]
    if major.isdecimal() and int(major) < OLDEST_GCLOUD:
        project.preflight.block(
            f"gcloud is version {version}, and deploy needs {OLDEST_GCLOUD} or later. You can run "
            "gcloud components update, upgrade its package, or use Cloud Shell."
        )


def check_billing(project: Project) -> None:
    """Block the deploy if the project has no billing. If that can't be read, only add a note."""
    try:
        billed = project.run("billing", "projects", "describe", project.id).get("billingEnabled")
    except GcloudFailed:
        project.preflight.note(f"Not checked: whether {project.id} has billing, which gcloud couldn't read.")
        return
    if not billed:
        project.preflight.block(
            f"{project.id} has no open billing account. Someone with roles/billing.user on one can link it: "
            f"gcloud billing projects link {project.id} --billing-account=ACCOUNT_ID"
        )


def check_permissions(project: Project, callers: Callers) -> None:
    """Record an obstacle for each role that the operator needs for the plan's steps, and lacks."""
    # `needs` maps each permission to advice on deploying without it, which may be empty.
    for project_id, needs in project.preflight.needs.items():
        try:
            missing = needs.keys() - permitted(callers.operator, project_id, needs)
        except GoogleError as error:
            project.preflight.note(f"Not checked: your permissions on {project_id}. Google answered {error}")
            continue
        for role in sorted(set(map(_role_with, missing))):
            permissions = sorted(each for each in missing if _role_with(each) == role)
            distinct_advice = dict.fromkeys(needs[permission] for permission in permissions)
            alternatives = "".join(f"\n{advice}" for advice in distinct_advice if advice)
            project.preflight.block(
                f"You lack {', '.join(permissions)} on {project_id}. An Owner of that project can run: "
                f"gcloud projects add-iam-policy-binding {project_id} --member={member(project.operator)} "
                f"--role={role}{alternatives}"
            )


def _role_with(permission: str) -> str:
    return next(f"roles/{role}" for start, role in _ROLES.items() if permission.startswith(start))
