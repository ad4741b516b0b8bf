"""Builds deploy's plan: the ordered steps that bring the Cloud project in line with the chosen options.

`given` has the command-line options, and `choices` their resolved values. `_deployed` is the service as it
runs now, if any, and `_before` has its environment variables (empty on a first deploy). The *release* is the
step that deploys the new service. A *trial* is a test request to the assistant, made as the bridge's service
account. The *operator* is the person who runs deploy.
"""

import argparse
from contextlib import nullcontext
from functools import partial

from bridge.base.values import Json
from bridge.cli.deploying.access import Policy, account_steps
from bridge.cli.deploying.alerts import Alerts
from bridge.cli.deploying.audiences import addresses_in, deployed_list, visibility_list
from bridge.cli.deploying.bucket import bucket_steps
from bridge.cli.deploying.callers import Callers
from bridge.cli.deploying.chat_app import REQUIRED_APIS, ChatApp, Registration
from bridge.cli.deploying.choices import choose
from bridge.cli.deploying.database import backup_step, database_plan
from bridge.cli.deploying.environment import IMAGE, ROLE, SCHEMA, SOURCE, apps_in
from bridge.cli.deploying.features import commands_with, feature_files
from bridge.cli.deploying.groups import group_step, note_mistaken_groups
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.queue import queue_steps
from bridge.cli.deploying.rights import OTHER_CHOICES, rights_plan
from bridge.cli.deploying.roles import PREDEFINED_ROLES
from bridge.cli.deploying.secret import Ask
from bridge.cli.deploying.service import Hosting, Platform, Service
from bridge.cli.deploying.sign_in import sign_in_secrets
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.trial import SIGN_IN_INSTEAD, try_assistant
from bridge.cli.deploying.upload import source_digest, staged_upload, upload_with
from bridge.cli.deploying.variables import chosen_variables
from bridge.cli.deploying.waiting import Delay, let_rights_settle
from bridge.store.tables import REVISION

_APIS = (
    "ces",
    "chat",
    "cloudidentity",
    "cloudresourcemanager",
    "gsuiteaddons",
    "iam",
    "iamcredentials",
    "secretmanager",
    "sqladmin",
    "storage",
)
_NOT_ENOUGH = "If the app's name is right, the custom role may not be enough."
_ALREADY_LIVE = (
    "The bridge already runs with the narrower role, so people's turns fail too. "
    "deploy won't repeat this test; doctor --live does."
)


class Plan:
    """The APIs to enable and the steps to take. Building a plan changes nothing in the project.

    Some values, such as a secret's version, are known only once an earlier step has been taken. That is why
    `url`, `wanted` and `chat_config` are computed again on each use. `ask` prompts for a secret.
    """

    def __init__(
        self, given: argparse.Namespace, project: Project, platform: Platform, callers: Callers, ask: Ask
    ) -> None:
        self.project, self.platform = project, platform
        self._given, self._callers = given, callers
        choices, deployed = choose(given, project, platform)
        self.choices = choices
        self._deployed = deployed
        self._before = dict(deployed.variables) if deployed and deployed.is_bridge else {}
        self._chosen = chosen_variables(project, choices)
        self.earlier_allow = deployed_list(self._before, "BRIDGE_ALLOW")
        self.earlier_approvers = deployed_list(self._before, "BRIDGE_APPROVERS")
        self.earlier_signs_in = self._before.get("BRIDGE_IDENTITY", "").lower() == "user"
        self.apis = self._missing_apis()
        chat = ChatApp(callers.operator, project.number) if project.apis >= REQUIRED_APIS else None
        commands = commands_with(choices.features)
        self.registration = Registration(chat, self.url, commands, replace=given.replace_chat_app)
        database_url = given.database_url
        if database_url == "":  # --database-url was passed without a value
            database_url = ask("the database's URL", "BRIDGE_DATABASE_URL")
        earlier_url = self._before.get("BRIDGE_DATABASE_URL", "")
        self.database = database_plan(
            project, choices.region, choices.max_instances, choices.network, database_url, earlier_url
        )
        self._secrets = {"BRIDGE_DATABASE_URL": self.database.secret}
        self._secret_steps = list(self.database.steps)
        if choices.people_sign_in:
            asking = None if given.dry_run else ask
            secrets, steps = sign_in_secrets(project, choices, self.url, self._before, asking)
            self._secrets |= secrets
            self._secret_steps += steps
        # The operator's own image has to contain the features already.
        self._upload = upload_with({} if choices.image else feature_files(choices.features))
        self._source = source_digest(self._upload)
        self.removes_conversations = False  # this deploy ends the bridge's access to customers' conversations
        self.steps = self._list_steps()

    @property
    def url(self) -> str:
        return self._before.get("BRIDGE_URL") or self.platform.url(self.choices.service, self.choices.region)

    def chat_config(self) -> Json:
        """Return the Chat app's configuration, with the app visible to the people who may use it."""
        choices, operator = self.choices, self.project.operator
        listed = visibility_list(choices.allow, choices.approvers, operator)
        earlier = addresses_in(self.earlier_allow, self.earlier_approvers) | {operator}
        shut_out = {email for email in earlier if email not in choices.allow}
        return self.registration.wanted(self.url, self._given.name, add=listed, remove=shut_out)

    def check_health(self, url: str = "") -> None:
        """Wait until the service answers its health check, allowing longer if its rights are new."""
        logs = self.platform.logs_command(self.choices.service, self.choices.region)
        delay = Delay("The service doesn't answer yet", minutes=8 if self.project.has_new_rights else 1)
        self._callers.await_health(url or self.url, delay, f"See why with: {logs}")

    def wanted(self) -> Service:
        """Return the service as it should be."""
        ours = {
            **self._chosen,
            "BRIDGE_URL": self.url,
            **{setting: secret.setting for setting, secret in self._secrets.items()},
            SOURCE: self._source,
            SCHEMA: REVISION,
        }
        # Other deployed variables are kept. An empty value in `ours` removes the variable.
        removed = {name for name, value in ours.items() if not value}
        variables = {name: value for name, value in (self._before | ours).items() if name not in removed}
        mounted = self._deployed.hosting.sql_instances if self._deployed else frozenset()
        if self.platform.mounts_sql and self.database.by_socket:
            mounted |= {self.database.sql_instance}
        choices = self.choices
        hosting = Hosting(
            self.project.account(), choices.always_on, choices.max_instances, mounted, choices.network
        )
        return Service(choices.service, choices.region, variables, hosting)

    def _missing_apis(self) -> list[str]:
        project, choices = self.project, self.choices
        needed = {*_APIS, self.platform.api}
        if not choices.always_on:
            needed.add("cloudtasks")
        if not choices.image:
            needed |= {"artifactregistry", "cloudbuild"}
        if not self._before:
            project.organisation.check_services(needed)
            needed.add("orgpolicy")
        if choices.alerts:
            needed |= {"logging", "monitoring"}
        if self._given.network:
            needed.add("servicenetworking")
        if missing := sorted(needed - project.apis):
            project.need_permissions("serviceusage.services.enable")
        return [f"{api}.googleapis.com" for api in missing]

    def _list_steps(self) -> list[DeployStep]:
        """Return all the steps, in order: access, resources, the release, revocations, and alerts."""
        project, choices, operator = self.project, self.choices, self._callers.operator
        steps = account_steps(project, NAME)
        account_exists = not steps
        account_policy = Policy(
            project, "the bridge's account", "iam service-accounts", project.account(), exists=account_exists
        )
        steps += account_policy.grant(project.operator, *PREDEFINED_ROLES["operator_on_bridge_account"])
        # Plan the bridge's roles in each project that holds an app, now or in the earlier deploy.
        all_apps = (*choices.apps, *apps_in(self._before))
        project_ids = dict.fromkeys(map(project.project_id_of, all_apps))
        rights = {
            project_id: rights_plan(project, operator, project_id, choices) for project_id in project_ids
        }
        steps += [step for each in rights.values() for step in each.grants]
        # Apps that an earlier deploy set up with a role have already had their trial.
        tested = apps_in(self._before) if ROLE in self._before else ()
        steps += self._trial_steps([app for app in choices.apps if app not in tested])
        steps += self._group_steps()

        # Nothing above costs money, so a failed test turn leaves nothing to pay for.
        builds = self._builds()
        steps += self.platform.prepare(choices.region, is_new=not self._before, builds=builds)
        if not choices.always_on:
            steps += queue_steps(project, choices, account_policy)
        earlier_bucket = self._before.get("BRIDGE_BUCKET", "")
        bucket, revocations = bucket_steps(project, choices, apps_in(self._before), earlier_bucket)
        steps += bucket + self._secret_steps
        for secret in self._secrets.values():
            steps += secret.access_steps()
        if self.database.by_socket:
            database_project, _region, _name = self.database.sql_instance.rsplit(":", 2)
            policy = Policy.of_project(project, database_project)
            steps += policy.grant(project.account(), *PREDEFINED_ROLES["bridge_on_database_project"])

        # The release overwrites the only record of the earlier apps and people, so steps that need that
        # record come first: revoking roles in projects that are no longer used, and updating who can find the
        # app.
        in_use = set(map(project.project_id_of, choices.apps))
        for project_id, each in rights.items():
            if project_id in in_use:
                revocations += each.revocations
            else:
                steps += each.revocations
        chat = self.registration.steps(self.chat_config)
        if self._before and not self.registration.replaces:
            steps += chat
            chat = []  # only a new or replaced Chat app waits until the service is healthy
        steps += self._release_steps(builds=builds)
        if steps or revocations or chat:
            steps.append(DeployStep("Check that the service answers", self.check_health))
        steps += revocations + chat

        # If the bridge's role is being narrowed, repeat the trial once the wider role has been revoked.
        narrowed = [app for app in choices.apps if rights[project.project_id_of(app)].removes_conversations]
        if narrowed:
            self.removes_conversations = True
            steps.append(DeployStep("Wait two minutes, for Google to drop the wider role", let_rights_settle))
        steps += self._trial_steps(narrowed, _ALREADY_LIVE)
        return steps + Alerts(project, operator, self.platform, choices, lambda: self.url).steps()

    def _group_steps(self) -> list[DeployStep]:
        """Return a check of each listed group, if the service is about to change."""
        allow, approvers = self.choices.allow, self.choices.approvers
        note_mistaken_groups(self.project, self._callers, {*allow.emails, *approvers.emails})
        known = {*self.earlier_allow.groups, *self.earlier_approvers.groups}
        groups = sorted({*allow.groups, *approvers.groups})
        if not groups or self.wanted() == self._deployed:
            return []
        return [group_step(self.project, self._callers, group, is_new=group not in known) for group in groups]

    def _trial_steps(self, apps: list[str], why: str = _NOT_ENOUGH) -> list[DeployStep]:
        """Return a trial for each app. `why` explains a failure, if the bridge has our custom roles."""
        if self.choices.people_sign_in:
            return []
        advice = SIGN_IN_INSTEAD if self.choices.conversations else f"{why} {OTHER_CHOICES}"
        return [
            DeployStep(
                f"Run a test turn that reads {app}, as the service account",
                partial(try_assistant, self.project, self._callers, app, advice),
            )
            for app in apps
        ]

    def _builds(self) -> bool:
        """Return whether the release needs a new image."""
        deployed = self._deployed
        if self.choices.image or self.wanted() == deployed:
            return False
        # A revision that never started may have no usable image.
        built = deployed is not None and deployed.serves_latest and self._source == self._before.get(SOURCE)
        can_reuse_image = built and IMAGE not in self._before and self.platform.runs_images
        return not can_reuse_image

    def _release_steps(self, *, builds: bool) -> list[DeployStep]:
        """Return the release and any backup before it, or nothing if the service is already as wanted."""
        wanted, deployed, image = self.wanted(), self._deployed, self.choices.image
        # An image that is given again by its tag is deployed again, since the tag may have moved.
        is_given_by_tag = self._given.image and image and "@" not in image  # "@" begins a fixed digest
        if wanted == deployed and not is_given_by_tag:
            return []

        def release() -> None:
            staging = staged_upload(self._upload) if builds else nullcontext()
            with staging as upload:
                self.platform.release(self.wanted(), deployed, upload, self.check_health)

        what = f"the {self.platform.title} service {wanted.name}"
        text = f"Deploy {image} as {what}" if image else f"Update {what}, without a build"
        if builds:
            upload = f"upload {self._source} of {len(self._upload)} files"
            text = f"Build and deploy {what} ({upload}; a few minutes)"
        if self._before:
            names = sorted(wanted.variables.keys() | self._before.keys())
            changed = [name for name in names if wanted.variables.get(name) != self._before.get(name)]
            if changed:
                text += f", changing {', '.join(changed)}"
        elif deployed:
            text += ", overwriting what runs there now"
        return [*self._backup_steps(), DeployStep(text, release)]

    def _backup_steps(self) -> list[DeployStep]:
        """Return the backup that must come before a migration of the database."""
        # No backup is needed for a database that this plan sets up. Any other may hold an older schema, even
        # if no service is deployed.
        is_made_by_deploy = self.database.dollars is not None  # deploy knows only its own database's price
        is_new_database = is_made_by_deploy and bool(self.database.steps) and not self._before
        is_migrated = self._before.get(SCHEMA, "") >= REVISION  # revisions, such as "0003", sort as text
        if is_migrated or is_new_database or self._given.backed_up:
            return []
        if self.database.sql_instance:
            return [backup_step(self.project, self.database.sql_instance, REVISION)]
        if not self._before:
            return []
        raise Problem(
            "This version migrates the database, and deploy can back up only Cloud SQL. "
            "Back it up yourself, for example with pg_dump, and then pass --backed-up."
        )
