"""Compares the project with the choices, and lists the steps between them in a safe order."""

import argparse
from contextlib import nullcontext
from functools import partial

from bridge.base.values import Json
from bridge.cli.deploying.access import Policy, account_steps, assistant_steps, surplus_steps
from bridge.cli.deploying.bucket import bucket_steps
from bridge.cli.deploying.callers import Callers
from bridge.cli.deploying.chat_app import ChatApp, Registration
from bridge.cli.deploying.choices import choose, emails
from bridge.cli.deploying.database import backup_step, database_plan
from bridge.cli.deploying.environment import ROLE, SCHEMA, SOURCE, read_as
from bridge.cli.deploying.options import bare
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.queue import queue_name, queue_steps
from bridge.cli.deploying.secret import Ask
from bridge.cli.deploying.service import Platform, Service, Shape
from bridge.cli.deploying.sign_in import CLIENT_SECRET, TOKEN_KEYS, sign_in_secrets
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.cli.deploying.trial import try_assistant
from bridge.cli.deploying.upload import source_digest, staged_upload
from bridge.store.tables import REVISION

_APIS = (
    *("artifactregistry", "ces", "chat", "cloudbuild", "gsuiteaddons", "iam", "iamcredentials"),
    *("secretmanager", "sqladmin", "storage"),
)


class Plan:
    """Making one only reads. Some values, like a secret's version, are known only as its steps are taken."""

    def __init__(
        self, given: argparse.Namespace, project: Project, platform: Platform, callers: Callers, ask: Ask
    ) -> None:
        self.project, self.platform = project, platform
        self._given, self._callers = given, callers
        self.choices, self._deployed = choices, deployed = choose(given, project, platform)
        self._before = dict(deployed.variables) if deployed and deployed.is_bridge else {}
        needed = {*_APIS, platform.api, *([] if choices.always_on else ["cloudtasks"])}
        self.apis = [f"{api}.googleapis.com" for api in sorted(needed - project.apis)]
        chat = ChatApp(callers.operator, project.number) if "gsuiteaddons" in project.apis else None
        self.registration = Registration(chat, self.url, replace=given.replace_chat_app)
        url, earlier_url = given.database_url, self._before.get("BRIDGE_DATABASE_URL", "")
        if url == "":
            url = ask("the database's URL", "BRIDGE_DATABASE_URL")
        self.database = database_plan(project, choices.region, choices.max_instances, url, earlier_url)
        self._secrets = {"BRIDGE_DATABASE_URL": self.database.secret}
        self._secret_steps = list(self.database.steps)
        if choices.signs_in:
            secrets, steps = sign_in_secrets(
                project, choices.oauth_client_id, self.url, self._before, None if given.dry_run else ask
            )
            self._secrets |= secrets
            self._secret_steps += steps
        self._source = source_digest()
        self.steps = self._list_steps()

    @property
    def url(self) -> str:
        return self._before.get("BRIDGE_URL") or self.platform.url(self.choices.service, self.choices.region)

    def chat_config(self) -> Json:
        choices, operator = self.choices, self.project.operator
        listed = emails(choices.allow) | emails(choices.approvers)
        if operator in choices.allow:
            listed.add(operator)
        earlier = {
            email
            for setting in ("BRIDGE_ALLOW", "BRIDGE_APPROVERS")
            if bare(self._before.get(setting, ""))
            for email in emails(read_as("BRIDGE_ALLOW", self._before[setting], setting).allow)
        }
        shut_out = {email for email in earlier | {operator} if email not in choices.allow}
        return self.registration.wanted(self.url, self._given.name, listed, shut_out)

    def check_health(self) -> None:
        for tries_left in reversed(range(6)):
            if not (problem := self._callers.health_problem(self.url)):
                return
            if tries_left:
                self.project.sleep(10)
        logs = self.platform.logs_command(self.choices.service, self.choices.region)
        raise Problem(f"{problem}. See why with: {logs}")

    def _list_steps(self) -> list[DeployStep]:
        project, choices = self.project, self.choices
        new_account = account_steps(project, NAME)
        account = ("iam service-accounts", project.account())
        account_policy = Policy(project, "the bridge's account", *account, exists=not new_account)
        app_projects = self._projects_of(choices.apps)
        roles = account_policy.grant(project.operator, "roles/iam.serviceAccountTokenCreator")
        for owner in [] if choices.signs_in else app_projects:
            roles += assistant_steps(project, owner, choices.role)
        # Nothing up to and including the test turns costs money.
        steps = [*new_account, *roles, *self._trial_steps(new_roles=bool(roles))]

        steps += self.platform.prepare(choices.region)
        steps += [] if choices.always_on else queue_steps(project, choices, account_policy)
        bucket, surplus = bucket_steps(project, choices)
        steps += bucket + self._secret_steps
        for secret in self._secrets.values():
            steps += secret.access_steps()
        if instance := self.database.sql_instance:
            policy = Policy.of_project(project, instance.rsplit(":", 2)[0])
            steps += policy.grant(project.account(), "roles/cloudsql.client")

        # The release forgets the earlier apps and people, so what depends on knowing them goes first.
        for owner in self._projects_of(self._earlier_apps()):
            steps += [] if owner in app_projects else surplus_steps(project, owner, None)
        chat = self.registration.steps(self.chat_config)
        chat_first = bool(self._before) and not self.registration.replaces
        steps += (chat if chat_first else []) + self._release_steps()
        for owner in app_projects:
            surplus += surplus_steps(project, owner, None if choices.signs_in else choices.role)
        if steps or surplus or chat:
            steps.append(DeployStep("Check that the service answers", self.check_health))
        return steps + surplus + ([] if chat_first else chat)

    def _projects_of(self, apps: tuple[str, ...]) -> list[str]:
        return list(dict.fromkeys(self.project.id_of(app.split("/")[1]) for app in apps))

    def _earlier_apps(self) -> tuple[str, ...]:
        apps = self._before.get("BRIDGE_APP")
        return read_as("BRIDGE_APP", apps, "BRIDGE_APP").app if apps else ()

    def _trial_steps(self, *, new_roles: bool) -> list[DeployStep]:
        if self.choices.signs_in:
            return []
        proven = self._earlier_apps() if ROLE in self._before else ()
        return [
            DeployStep(
                f"Run one harmless turn on {app} as the service account",
                partial(try_assistant, self.project, self._callers, app, new_roles=new_roles),
            )
            for app in self.choices.apps
            if app not in proven
        ]

    def _wanted(self) -> Service:
        project, choices = self.project, self.choices
        # Empty means unset. Any other variable stays as deployed.
        ours = {
            **choices.other_settings,
            "BRIDGE_APP": ",".join(choices.apps),
            "BRIDGE_PROJECT_NUMBER": project.number,
            "BRIDGE_URL": self.url,
            "BRIDGE_ALLOW": ",".join(sorted(choices.allow.entries)),
            "BRIDGE_APPROVERS": ",".join(sorted(choices.approvers.entries)),
            "BRIDGE_BUCKET": choices.bucket,
            "BRIDGE_ALWAYS_ON": "true" if choices.always_on else "",
            "BRIDGE_TASKS_QUEUE": "" if choices.always_on else queue_name(project, choices.region),
            "BRIDGE_TASKS_ACCOUNT": "" if choices.always_on else project.account(),
            "BRIDGE_IDENTITY": "user" if choices.signs_in else "",
            "BRIDGE_OAUTH_CLIENT_ID": choices.oauth_client_id if choices.signs_in else "",
            CLIENT_SECRET: "",
            TOKEN_KEYS: "",
            **{setting: secret.version or "to be stored" for setting, secret in self._secrets.items()},
            "PYTHONUNBUFFERED": "1",
            ROLE: "" if choices.signs_in else choices.role,
            SOURCE: self._source,
            SCHEMA: REVISION,
        }
        variables = {k: v for k, v in (self._before | ours).items() if v or k not in ours}
        mounted = self._deployed.shape.sql_instances if self._deployed else frozenset()
        if self.platform.mounts_sql and self.database.sql_instance:
            mounted |= {self.database.sql_instance}
        shape = Shape(project.account(), choices.always_on, choices.max_instances, mounted)
        return Service(choices.service, choices.region, variables, shape)

    def _release_steps(self) -> list[DeployStep]:
        wanted, deployed = self._wanted(), self._deployed
        if wanted == deployed:
            return []
        # A revision that never started may have no usable image.
        built = deployed is not None and deployed.current and self._source == self._before.get(SOURCE)
        builds = not built or not self.platform.updates_in_place

        def release() -> None:
            with staged_upload() if builds else nullcontext() as upload:
                self.platform.release(self._wanted(), deployed, upload)

        what = f"the {self.platform.title} service {wanted.name}"
        text = f"Build and deploy {what} (a few minutes)" if builds else f"Update {what}, without a build"
        if self._before:
            names = sorted(wanted.variables.keys() | self._before.keys())
            changed = [name for name in names if wanted.variables.get(name) != self._before.get(name)]
            text += f", changing {', '.join(changed)}" if changed else ""
        elif deployed:
            text += ", overwriting what runs there now"
        return [*self._backup_steps(), DeployStep(text, release)]

    def _backup_steps(self) -> list[DeployStep]:
        # With no service to say otherwise, a database that is already there may hold an older schema.
        unused = bool(self.database.steps) and self.database.dollars is not None and not self._before
        if self._before.get(SCHEMA, "") >= REVISION or unused or self._given.backed_up:
            return []
        if self.database.sql_instance:
            return [backup_step(self.project, self.database.sql_instance, REVISION)]
        if not self._before:
            return []
        raise Problem(
            "This version migrates the database, and deploy can back up only Cloud SQL. "
            "Back it up yourself, with pg_dump for one, and then pass --backed-up."
        )
