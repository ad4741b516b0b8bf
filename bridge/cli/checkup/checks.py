"""Lists and runs the doctor command's read-only checks, and implements those about the service itself.

Each check takes the `Setup` under examination and returns a `Finding`, with a fix if it failed.
`setup.deployment` is None when doctor checks this shell's settings instead of a deployed service.
`setup.bridge` calls Google as the bridge's service account, and `setup.operator` as the person who runs
doctor.
"""

from collections.abc import Iterator
from functools import partial

from bridge.api import Command
from bridge.assistant.files import default_bucket
from bridge.base.errors import GoogleError, SetupError
from bridge.base.transport import Call, Transport
from bridge.cli.checkup.apps import APP_CHECKS
from bridge.cli.checkup.database import check_database
from bridge.cli.checkup.finding import NO_CREDENTIALS, Finding, bad, good, unchecked
from bridge.cli.checkup.people import people_checks
from bridge.cli.checkup.rights import rights_checks
from bridge.cli.checkup.setup import Check, Setup
from bridge.cli.deploying import chat_app
from bridge.cli.deploying.access import member
from bridge.cli.deploying.app_names import project_in
from bridge.cli.deploying.choices import MANAGED
from bridge.cli.deploying.environment import SECRET_VERSION, is_true, settings_from
from bridge.cli.deploying.features import commands_with
from bridge.cli.deploying.sign_in import CLIENT_SECRET, TOKEN_KEYS, redirect_uri
from bridge.cli.deploying.step import Problem
from bridge.cli.deploying.waiting import api_is_off

# For each setting, the option of `chat-bridge deploy` that corrects it.
_OPTION_THAT_FIXES = {
    "BRIDGE_RULES": "--rule APP=RULE",
    "BRIDGE_READ_THREADS": "--no-read-threads",
    "BRIDGE_TRY": "--try VALUE",
    "BRIDGE_RELEASE": "--release VALUE",
    "BRIDGE_FEATURES": "--feature VALUE",
    "BRIDGE_APP": "--app VALUE",
    "BRIDGE_ALLOW": "--allow VALUE",
    "BRIDGE_APPROVERS": "--approvers VALUE",
    "BRIDGE_BUCKET": "--bucket VALUE",
    "BRIDGE_IDENTITY": "--identity VALUE",
}


def findings(setup: Setup) -> Iterator[tuple[str, Finding]]:
    """Run the checks in order, and yield each one's name and finding."""
    for finding in _check_settings(setup):
        yield "settings", finding
    try:
        checks = _list_checks(setup)
    except SetupError:
        return  # a required setting is invalid, and every other check depends on those
    for name, check in checks:
        try:
            yield name, check(setup)
        except GoogleError as error:
            fix = setup.redeploy() if setup.deployment else "see docs/troubleshooting.md"
            yield name, bad(f"Google answered {error}", "try again in a minute" if error.transient else fix)
        except Problem as problem:
            yield name, bad(str(problem), "check your account with: gcloud auth list")


def _list_checks(setup: Setup) -> list[tuple[str, Check]]:
    checks: list[tuple[str, Check]] = [("credentials", _check_credentials)]
    for setting in ("BRIDGE_DATABASE_URL", CLIENT_SECRET, TOKEN_KEYS):
        if SECRET_VERSION.fullmatch(setup.value(setting)):
            checks.append(("secret", partial(_check_secret, setting=setting)))
    checks += [("database", check_database), ("queue", _check_queue)]
    for app in setup.required_settings.app:
        checks += [(name, partial(check, app=app)) for name, check in APP_CHECKS.items()]
        checks += rights_checks(setup, app)
    for name, app in sorted(_buckets(setup).items()):
        checks.append(("bucket", partial(_check_bucket, name=name, app=app)))
    checks += people_checks(setup)
    if setup.value("BRIDGE_FEATURES"):
        checks.append(("features", _check_features))
    checks += [("url", _check_url), ("chat", _check_chat)]
    if setup.people_sign_in:
        checks.append(("sign-in", _check_sign_in))
    return checks


def _check_settings(setup: Setup) -> list[Finding]:
    deployment = setup.deployment
    try:
        settings_from(setup.variables)
    except SetupError as error:
        if not deployment and not setup.value("BRIDGE_APP") and not setup.value("BRIDGE_URL"):
            fix = "for a deployed service, run chat-bridge doctor cloud-run (or app-engine)"
            return [bad("This shell has no BRIDGE_APP or BRIDGE_URL.", fix)]
        if not deployment:
            return [bad(problem, fix="") for problem in error.problems]
        return [bad(problem, _setting_fix(setup, problem)) for problem in error.problems]
    if not deployment:
        return [good("This shell's settings are valid.")]
    service = deployment.service
    if not service.serves_latest:
        return [bad(f"The newest revision of {service.name} isn't the one that serves.", setup.redeploy())]
    return [good(f"The settings of {service.name} on {deployment.platform.title} are valid.")]


def _setting_fix(setup: Setup, problem: str) -> str:
    """Return the command that corrects an invalid setting. `problem` begins with the setting's name."""
    name = problem.split()[0].rstrip(":")
    if name in _OPTION_THAT_FIXES:
        return setup.redeploy(_OPTION_THAT_FIXES[name])
    if name.startswith("BRIDGE_") and name not in MANAGED:
        return setup.redeploy(f"--set {name}=")
    return setup.redeploy()


def _check_credentials(setup: Setup) -> Finding:
    """Obtain the bridge's credentials. This sets `setup.bridge`, which later checks use."""
    key_file = "set GOOGLE_APPLICATION_CREDENTIALS to a service account's credentials"
    try:
        setup.sign_in_as_bridge()
    except SetupError as error:
        return bad(error.problems[0], fix="")
    except GoogleError as error:
        if not setup.deployment:
            return bad(f"Google gave no token: {error}", key_file)
        if error.code != 403:
            raise
        project = setup.deployment.project
        return bad(
            f"You may not act as {setup.account}, so its access can't be checked: {error}",
            f"gcloud iam service-accounts add-iam-policy-binding {setup.account} --project={project.id} "
            f"--member={member(project.operator)} --role=roles/iam.serviceAccountTokenCreator",
        )
    if not setup.account:
        return bad("These credentials are a person's, and Chat accepts only a service account's.", key_file)
    return good(f"Acting as {setup.account}.")


def _check_secret(setup: Setup, setting: str) -> Finding:
    if setup.bridge is None:
        return NO_CREDENTIALS
    _, project_id, _, name, *_ = setup.value(setting).split("/")  # projects/PROJECT/secrets/NAME/versions/N
    try:
        setup.reveal(setting)
    except GoogleError as error:
        if error.code != 403:
            raise
        grant = setup.grant("secrets", f"{name} --project={project_id}", "roles/secretmanager.secretAccessor")
        return bad(f"The bridge may not read {name}.", grant)
    return good(f"The bridge can read {name}.")


def _has_permission(bridge: Transport, resource_url: str, permission: str) -> bool:
    reply = bridge.call(Call("POST", f"{resource_url}:testIamPermissions", {"permissions": [permission]}))
    return permission in reply.get("permissions", [])


def _check_queue(setup: Setup) -> Finding:
    """Check that background work can run: on an always-on CPU, or through a usable Cloud Tasks queue."""
    queue = setup.value("BRIDGE_TASKS_QUEUE")
    deployment = setup.deployment
    if not queue:
        always_on = is_true(setup.value("BRIDGE_ALWAYS_ON"))
        if deployment and not (deployment.service.hosting.always_on and always_on):
            return bad(
                "The service has neither a queue nor an always-on CPU.", setup.redeploy("--no-always-on")
            )
        return good("No queue is needed, because turns run on threads.")
    parts = queue.split("/")
    if len(parts) != 6:
        return bad(f"{queue!r} is not a queue.", "name it as projects/PROJECT/locations/REGION/queues/QUEUE")
    _, project_id, _, region, _, name = parts
    where = f"{name} --location={region} --project={project_id}"
    if deployment:
        listed = deployment.project.run(
            "tasks", "queues", "list", f"--location={region}", in_project=project_id
        )
        state = next((each["state"] for each in listed if each["name"].endswith(f"/{name}")), None)
        if state is None:
            return bad(f"{queue} doesn't exist.", setup.redeploy())
        if state != "RUNNING":
            return bad(f"{queue} is {state.lower()}.", f"gcloud tasks queues resume {where}")
    if setup.bridge is None:
        return NO_CREDENTIALS
    if not _has_permission(
        setup.bridge, f"https://cloudtasks.googleapis.com/v2/{queue}", "cloudtasks.tasks.create"
    ):
        grant = setup.grant("tasks queues", where, "roles/cloudtasks.enqueuer")
        return bad(f"The bridge can't add tasks to {queue}.", grant)
    # Each task carries a token of this service account, so the bridge must be allowed to act as it.
    signer = setup.value("BRIDGE_TASKS_ACCOUNT")
    signer_url = f"https://iam.googleapis.com/v1/projects/{project_id}/serviceAccounts/{signer}"
    if signer and not _has_permission(setup.bridge, signer_url, "iam.serviceAccounts.actAs"):
        account = f"{signer} --project={project_id}"
        grant = setup.grant("iam service-accounts", account, "roles/iam.serviceAccountUser")
        return bad(f"The bridge may not give tasks the token of {signer}.", grant)
    return good(f"The bridge can add tasks to {queue}.")


def _buckets(setup: Setup) -> dict[str, str]:
    """Return the name of each attachments bucket, with an app that uses it."""
    try:
        given = setup.read("BRIDGE_BUCKET").bucket
    except SetupError:
        return {}
    app_of_bucket: dict[str, str] = {}
    for app in setup.required_settings.app:
        app_of_bucket.setdefault(given or default_bucket(app), app)
    return app_of_bucket


def _check_bucket(setup: Setup, name: str, app: str) -> Finding:
    caller = setup.asker
    if caller is None:
        return NO_CREDENTIALS
    if not name:
        fix = setup.redeploy() if setup.deployment else "name it by id, or set BRIDGE_BUCKET"
        return bad(f"{app} names its project by number, which gives no bucket.", fix)
    url = f"https://storage.googleapis.com/storage/v1/b/{name}/iam/testPermissions"
    try:
        reply = caller.call(Call("GET", url, query={"permissions": "storage.objects.create"}))
    except GoogleError as error:
        if error.code != 404:
            raise
        create = f"gcloud storage buckets create gs://{name} --project={project_in(app)}"
        return bad(f"gs://{name} doesn't exist.", setup.redeploy() if setup.deployment else create)
    if not reply.get("permissions"):
        grant = setup.grant("storage buckets", f"gs://{name}", "roles/storage.objectCreator", to_asker=True)
        return bad(f"Attachments can't be put in gs://{name}.", grant)
    return good(f"Attachments can be put in gs://{name}.")


def _check_url(setup: Setup) -> Finding:
    problem = setup.callers.health_problem(setup.required_settings.url)
    if not problem:
        return good(f"{setup.required_settings.url} answers.")
    deployment = setup.deployment
    if not deployment:
        return bad(f"{problem}.", "run chat-bridge serve behind that URL, or correct BRIDGE_URL")
    name, region = deployment.service.name, deployment.service.region
    # On Cloud Run, these statuses mean that its own IAM check refuses callers before they reach the bridge.
    if deployment.platform.command == "cloud-run" and problem.endswith(("401", "403")):
        if setup.managed_by_terraform:
            return bad(f"{problem}.", setup.redeploy())
        where = f"{name} --region={region} --project={deployment.project.id}"
        return bad(f"{problem}.", f"gcloud run services update {where} --no-invoker-iam-check")
    return bad(f"{problem}.", f"see why with {deployment.platform.logs_command(name, region)}")


def _check_chat(setup: Setup) -> Finding:
    """Check that the Chat app's configuration points at this bridge, and has its commands and Markdown."""
    settings = setup.required_settings
    console = chat_app.console_url(settings.project_number)
    manual_check = f"Check that {console} has the endpoint {settings.url}"
    if setup.deployment and settings.project_number != setup.deployment.project.number:
        return bad("BRIDGE_PROJECT_NUMBER is not this project's, so Chat's tokens fail.", setup.redeploy())
    if setup.operator is None:
        return unchecked(f"Reading the configuration needs gcloud. {manual_check}")
    try:
        config = chat_app.ChatApp(setup.operator, settings.project_number).read()
    except GoogleError as error:
        if error.transient:
            raise
        why = f"refused ({error.code} {error.status})"
        if api_is_off(error):
            why = "is off, or was only just enabled"
        return unchecked(f"The Chat App Config API {why}. {manual_check}")
    fix = f"change it at {console}"
    if setup.deployment:
        fix = setup.deployment.command("register" if setup.managed_by_terraform else "deploy")
    if not config:
        return bad("The project has no Chat app.", fix)
    endpoint = chat_app.endpoint_of(config)
    if endpoint != settings.url:
        if setup.deployment:
            fix += " --replace-chat-app"
        return bad(f"Chat posts to {endpoint or 'no common HTTP URL'}, not to {settings.url}.", fix)
    if config.get("state") != "ACTIVE":
        return bad("The Chat app is disabled.", fix)
    if missing := chat_app.missing_commands(config, _known_commands(setup)):
        return bad(f"These commands are missing or have the wrong id: {', '.join(missing)}.", fix)
    if not chat_app.uses_markdown(config):
        syntax = config.get("markupSyntax", "unset")
        text = f"The Chat app is not set to Markdown (its markup syntax is {syntax})"
        return bad(f"{text}, so some replies may show raw markup.", fix)
    text = f"{config.get('displayName')!r} posts to the bridge, uses Markdown and has its commands."
    if unlisted := sorted({*settings.allow.emails, *settings.allow.groups} - chat_app.visible_to(config)):
        text += f" Unless it is published or a listed group holds them, {', '.join(unlisted)} can't find it."
    return good(text)


def _check_features(setup: Setup) -> Finding:
    try:
        modules = setup.read("BRIDGE_FEATURES").features
        commands_with(modules)
    except SetupError:
        return unchecked("This needs a valid BRIDGE_FEATURES.")
    except Problem as problem:
        if setup.deployment:  # the service may well have code that this machine lacks
            return unchecked(f"Your own features and their commands can't be checked from here. {problem}")
        return bad(str(problem), "see docs/extending.md")
    return good(f"These modules load here, and clash with nothing: {', '.join(modules) or 'none'}.")


def _known_commands(setup: Setup) -> list[Command]:
    """Return the bridge's commands, including those of custom features if their modules load here."""
    try:
        return commands_with(setup.read("BRIDGE_FEATURES").features)
    except (SetupError, Problem):
        return commands_with(())


def _check_sign_in(setup: Setup) -> Finding:
    if not setup.value("BRIDGE_OAUTH_CLIENT_ID").endswith(".apps.googleusercontent.com"):
        return bad("BRIDGE_OAUTH_CLIENT_ID is not an OAuth client's id.", "make one, as below")
    redirect = redirect_uri(setup.required_settings.url, setup.variables)
    return unchecked(f"No API shows the OAuth client. It must list {redirect}")
