"""The checks. Each only reads."""

from collections.abc import Callable, Iterator
from functools import partial

from bridge.assistant.client import API as ASSISTANT_API
from bridge.assistant.files import default_bucket
from bridge.base.errors import GoogleError, SetupError
from bridge.base.transport import Call, Transport
from bridge.cli.checkup.database import check_database
from bridge.cli.checkup.finding import Finding, bad, good, unchecked
from bridge.cli.checkup.setup import Setup
from bridge.cli.deploying import chat_app
from bridge.cli.deploying.access import CONSUMER_ROLE, member
from bridge.cli.deploying.choices import MANAGED, VIEWER, emails
from bridge.cli.deploying.environment import SECRET_VERSION, is_true, settings_from
from bridge.cli.deploying.sign_in import CLIENT_SECRET, TOKEN_KEYS, redirect_uri
from bridge.cli.deploying.step import Problem
from bridge.cli.deploying.trial import SIGN_IN_INSTEAD, TrialSession

_NO_CREDENTIALS = unchecked("It takes the bridge's credentials.")


def findings(setup: Setup) -> Iterator[tuple[str, Finding]]:
    for finding in _settings(setup):
        yield "settings", finding
    try:
        apps = setup.core.app
    except SetupError:
        return
    checks: list[tuple[str, Callable[[Setup], Finding]]] = [("credentials", _credentials)]
    for setting in ("BRIDGE_DATABASE_URL", CLIENT_SECRET, TOKEN_KEYS):
        if SECRET_VERSION.fullmatch(setup.value(setting)):
            checks.append(("secret", partial(_secret, setting=setting)))
    checks += [("database", check_database), ("queue", _queue)]
    for app in apps:
        checks += [("app", partial(_app, app=app)), ("assistant", partial(_assistant, app=app))]
    checks += [("bucket", _bucket), ("url", _url), ("chat", _chat)]
    if setup.signs_in:
        checks.append(("sign-in", _sign_in))
    for name, check in checks:
        try:
            yield name, check(setup)
        except GoogleError as error:
            mend = setup.redeploy() if setup.deployment else "see docs/troubleshooting.md"
            yield name, bad(f"Google answered {error}", "try again in a minute" if error.passing else mend)
        except Problem as problem:
            yield name, bad(str(problem), "check your account with: gcloud auth list")


def _settings(setup: Setup) -> list[Finding]:
    deployment = setup.deployment
    try:
        settings_from(setup.variables)
    except SetupError as error:
        if not deployment and not setup.value("BRIDGE_APP") and not setup.value("BRIDGE_URL"):
            fix = "for a deployed service, run chat-bridge doctor cloud-run (or app-engine)"
            return [bad("This shell has no BRIDGE_APP or BRIDGE_URL.", fix)]
        return [bad(each, _setting_fix(setup, each) if deployment else "") for each in error.problems]
    if not deployment:
        return [good("This shell's are valid.")]
    service = deployment.service
    if not service.current:
        return [bad(f"The newest revision of {service.name} isn't the one that serves.", setup.redeploy())]
    return [good(f"Those of {service.name} on {deployment.platform.title} are valid.")]


def _setting_fix(setup: Setup, problem: str) -> str:
    name = problem.split()[0].rstrip(":")
    if name in ("BRIDGE_APP", "BRIDGE_ALLOW", "BRIDGE_APPROVERS", "BRIDGE_BUCKET", "BRIDGE_IDENTITY"):
        return setup.redeploy(f"--{name.removeprefix('BRIDGE_').lower()} VALUE")
    if name.startswith("BRIDGE_") and name not in MANAGED:
        return setup.redeploy(f"--set {name}=")
    return setup.redeploy()


def _credentials(setup: Setup) -> Finding:
    key_file = "set GOOGLE_APPLICATION_CREDENTIALS to a service account's credentials"
    try:
        setup.sign_in_as_bridge()
    except SetupError as error:
        return bad(error.problems[0], "")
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
        return bad("They are a person's, and Chat takes only a service account's.", key_file)
    return good(f"Acting as {setup.account}.")


def _secret(setup: Setup, setting: str) -> Finding:
    if setup.bridge is None:
        return _NO_CREDENTIALS
    _, owner, _, name, *_ = setup.value(setting).split("/")
    try:
        setup.reveal(setting)
    except GoogleError as error:
        if error.code != 403:
            raise
        grant = setup.grant("secrets", f"{name} --project={owner}", "roles/secretmanager.secretAccessor")
        return bad(f"The bridge may not read {name}.", grant)
    return good(f"The bridge can read {name}.")


def _allowed(bridge: Transport, resource_url: str, permission: str) -> bool:
    reply = bridge.call(Call("POST", f"{resource_url}:testIamPermissions", {"permissions": [permission]}))
    return permission in reply.get("permissions", [])


def _queue(setup: Setup) -> Finding:
    queue, deployment = setup.value("BRIDGE_TASKS_QUEUE"), setup.deployment
    if not queue:
        always_on = is_true(setup.value("BRIDGE_ALWAYS_ON"))
        if deployment and not (deployment.service.shape.always_on and always_on):
            return bad("There is none, and no always-on CPU either.", setup.redeploy("--no-always-on"))
        return good("None is needed: turns run on threads.")
    if queue.count("/") != 5:
        return bad(f"{queue!r} is not a queue.", "name it as projects/PROJECT/locations/REGION/queues/QUEUE")
    _, owner, _, region, _, name = queue.split("/")
    where = f"{name} --location={region} --project={owner}"
    if deployment:
        listed = deployment.project.run("tasks", "queues", "list", f"--location={region}", within=owner)
        state = next((each["state"] for each in listed if each["name"].endswith(f"/{name}")), None)
        if state is None:
            return bad(f"{queue} doesn't exist.", setup.redeploy())
        if state != "RUNNING":
            return bad(f"{queue} is {state.lower()}.", f"gcloud tasks queues resume {where}")
    if setup.bridge is None:
        return _NO_CREDENTIALS
    if not _allowed(setup.bridge, f"https://cloudtasks.googleapis.com/v2/{queue}", "cloudtasks.tasks.create"):
        grant = setup.grant("tasks queues", where, "roles/cloudtasks.enqueuer")
        return bad(f"The bridge can't add tasks to {queue}.", grant)
    signer = setup.value("BRIDGE_TASKS_ACCOUNT")
    signer_url = f"https://iam.googleapis.com/v1/projects/{owner}/serviceAccounts/{signer}"
    if signer and not _allowed(setup.bridge, signer_url, "iam.serviceAccounts.actAs"):
        account = f"{signer} --project={owner}"
        grant = setup.grant("iam service-accounts", account, "roles/iam.serviceAccountUser")
        return bad(f"The bridge may not give tasks the token of {signer}.", grant)
    return good(f"The bridge can add tasks to {queue}.")


def _role_fix(setup: Setup, app: str, error: GoogleError) -> str:
    owner = app.split("/")[1]
    role = CONSUMER_ROLE if "serviceusage" in error.reason else VIEWER
    return setup.grant("projects", owner, role, to_asker=True)


def _app(setup: Setup, app: str) -> Finding:
    if (caller := setup.asker) is None:
        return _NO_CREDENTIALS
    who = "You" if setup.signs_in else "The bridge"
    try:
        caller.call(Call("GET", f"{ASSISTANT_API}/{app}", headers={"x-goog-user-project": app.split("/")[1]}))
    except GoogleError as error:
        if error.code == 404:
            fix = setup.redeploy("--app APP_URL") if setup.deployment else "set BRIDGE_APP to its console URL"
            return bad(f"{app} doesn't exist.", fix)
        if error.code != 403:
            raise
        return bad(f"{who} may not read {app}: {error}", _role_fix(setup, app, error))
    return good(f"{who} can read {app}.")


def _assistant(setup: Setup, app: str) -> Finding:
    if (caller := setup.asker) is None:
        return _NO_CREDENTIALS
    try:
        TrialSession(caller, app).call("GET")  # reading a session takes the same permission as a turn
    except GoogleError as error:
        if error.code == 403:
            advice = "" if setup.signs_in else f" {SIGN_IN_INSTEAD}"
            return bad(f"It refused: {error}{advice}", _role_fix(setup, app, error))
        if error.code != 404:
            raise
    return good("Its sessions are not refused. Only --live runs a turn.")


def _bucket(setup: Setup) -> Finding:
    if (caller := setup.asker) is None:
        return _NO_CREDENTIALS
    name = setup.value("BRIDGE_BUCKET").removeprefix("gs://").rstrip("/") or default_bucket(setup.core.app[0])
    if not name:
        return bad("BRIDGE_APP names its project by number, which gives no bucket.", "Set BRIDGE_BUCKET.")
    url = f"https://storage.googleapis.com/storage/v1/b/{name}/iam/testPermissions"
    try:
        reply = caller.call(Call("GET", url, query={"permissions": "storage.objects.create"}))
    except GoogleError as error:
        if error.code != 404:
            raise
        create = f"gcloud storage buckets create gs://{name} --project={setup.core.app[0].split('/')[1]}"
        return bad(f"gs://{name} doesn't exist.", setup.redeploy() if setup.deployment else create)
    if not reply.get("permissions"):
        grant = setup.grant("storage buckets", f"gs://{name}", "roles/storage.objectCreator", to_asker=True)
        return bad(f"Attachments can't be put in gs://{name}.", grant)
    return good(f"Attachments can be put in gs://{name}.")


def _url(setup: Setup) -> Finding:
    if not (problem := setup.callers.health_problem(setup.core.url)):
        return good(f"{setup.core.url} answers.")
    if not (deployment := setup.deployment):
        return bad(f"{problem}.", "run chat-bridge serve behind that URL, or correct BRIDGE_URL")
    name, region = deployment.service.name, deployment.service.region
    if deployment.platform.command == "cloud-run" and problem.endswith(("401", "403")):
        where = f"{name} --region={region} --project={deployment.project.id}"
        return bad(f"{problem}.", f"gcloud run services update {where} --no-invoker-iam-check")
    return bad(f"{problem}.", f"see why with {deployment.platform.logs_command(name, region)}")


def _chat(setup: Setup) -> Finding:
    settings = setup.core
    console = chat_app.console_url(settings.project_number)
    by_eye = f"Check that {console} has the endpoint {settings.url}"
    if setup.deployment and settings.project_number != setup.deployment.project.number:
        return bad("BRIDGE_PROJECT_NUMBER is not this project's, so Chat's tokens fail.", setup.redeploy())
    if setup.operator is None:
        return unchecked(f"Reading the configuration takes gcloud. {by_eye}")
    try:
        config = chat_app.ChatApp(setup.operator, settings.project_number).read()
    except GoogleError as error:
        if error.passing:
            raise
        return unchecked(f"The Chat App Config API refused ({error.code} {error.status}). {by_eye}")
    fix = setup.redeploy() if setup.deployment else f"change it at {console}"
    if not config:
        return bad("The project has no Chat app.", fix)
    if (endpoint := chat_app.endpoint_of(config)) != settings.url:
        fix += " --replace-chat-app" if setup.deployment else ""
        return bad(f"Chat posts to {endpoint or 'no common HTTP URL'}, not to {settings.url}.", fix)
    if config.get("state") != "ACTIVE":
        return bad("The Chat app is disabled.", fix)
    if missing := chat_app.missing_commands(config):
        return bad(f"These commands are missing or have the wrong id: {' '.join(missing)}.", fix)
    text = f"{config.get('displayName')!r} posts to the bridge, and has its commands."
    if unlisted := sorted(emails(settings.allow) - chat_app.visible_to(config)):
        text += f" Unless it is published or a listed group holds them, {', '.join(unlisted)} can't find it."
    return good(text)


def _sign_in(setup: Setup) -> Finding:
    if not setup.value("BRIDGE_OAUTH_CLIENT_ID").endswith(".apps.googleusercontent.com"):
        return bad("BRIDGE_OAUTH_CLIENT_ID is not an OAuth client's id.", "make one, as below")
    redirect = redirect_uri(setup.core.url, under_path=setup.callback_under_path)
    return unchecked(f"No API shows the OAuth client. It must list {redirect}")
