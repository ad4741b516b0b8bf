"""The REST calls that only deploy and doctor make, and IAM in front of the sandbox's assistant."""

import base64
import copy
import re
from functools import reduce

from bridge.sandbox.service import Caller
from bridge.sandbox.wire import Refusal, Reply
from tests.deploy.cloud import NUMBER, OPERATOR, PROJECT

CLOUD_PLATFORM = "https://www.googleapis.com/auth/cloud-platform"
_CONFIG_FIELDS = {"name", "displayName", "description", "avatarUri", "state", "errorLoggingEnabled"}
_CONFIG_FIELDS |= {"markupSyntax", "interactiveFeatureConfig"}
_FEATURES = {"supportsMultiuserSpaces", "connectionConfig", "appCommands", "urlPatterns"}
_FEATURES |= {"allowlistedTestingPrincipals"}
_GRANTED_BY = {
    "cloudtasks.tasks.create": "roles/cloudtasks.enqueuer",
    "iam.serviceAccounts.actAs": "roles/iam.serviceAccountUser",
    "storage.objects.create": "roles/storage.objectCreator",
}


def require(condition, code, message):
    if not condition:
        raise Refusal(code, message)


class FakeApis:
    def __init__(self, cloud, sandbox):
        self.cloud = cloud
        self.writes = []  # the mask of each change to the Chat app
        self.refuse = {}  # a route's name to the status that it answers with
        self.token_lag = 0  # how many requests for a token come before a new role applies
        self._tokens = sandbox.tokens
        self._others, sandbox.handle = sandbox.handle, self._handle
        self._routes = [
            ("POST", r"/v1/projects/-/serviceAccounts/(.+):generateAccessToken", self.generate_token),
            ("GET", rf"/v1/projects/{NUMBER}/chatAppConfig", self.read_config),
            ("PATCH", rf"/v1/projects/{NUMBER}/chatAppConfig", self.write_config),
            ("GET", r"/v1/(projects/[^/]+/secrets/.+):access", self.access_secret),
            ("GET", rf"/v1/projects/{PROJECT}/instances/([^/]+)", self.sql_instance),
            ("POST", r"/v2/projects/.+/(queue)s/([^/]+):testIamPermissions", self.test_permissions),
            (
                "POST",
                r"/v1/projects/[^/]+/service(Account)s/([^/]+):testIamPermissions",
                self.test_permissions,
            ),
            ("GET", r"/storage/v1/b/([^/]+)/iam/testPermissions", self.test_bucket),
            ("GET", r"/v1beta/projects/[^/]+/locations/\w+/apps/([^/]+)", self.app),
        ]

    def issue_token(self, email, scopes=(CLOUD_PLATFORM,)):
        token = self._tokens.issue(*scopes)
        self._tokens.issued[token] = Caller(email, frozenset(scopes))
        return token

    def _handle(self, request):
        try:
            if request.path == "/health":
                return self.health(request.headers.get("authorization"))
            if project := re.match(r"/v1beta/projects/([^/]+)", request.path):
                self._check_assistant_roles(self._caller(request), f"project/{project[1]}")
            for method, pattern, route in self._routes:
                if method == request.method and (match := re.fullmatch(pattern, request.path)):
                    status = self.refuse.get(route.__name__)
                    require(not status, status, "Refused for this test.")
                    return Reply(200, route(self._caller(request), request, *match.groups()))
        except Refusal as refusal:
            return refusal.reply()
        return self._others(request)

    def _caller(self, request):
        return self._tokens.check(request.headers.get("authorization", "").removeprefix("Bearer ")).email

    def _check_assistant_roles(self, caller, project):
        if caller != OPERATOR:
            roles = {role for resource, role in self.cloud.roles_of(caller) if resource == project}
            require(any(role.startswith("roles/ces.") for role in roles), 403, "Permission denied.")
            require(
                "roles/serviceusage.serviceUsageConsumer" in roles, 403, "Needs serviceusage.services.use"
            )

    def health(self, authorization):
        assert authorization is None, "a token was sent to the service"
        cloud = self.cloud
        for service in cloud.run.values():
            require(service["no_invoker_iam_check"] or "BRIDGE_APP" not in service["env"], 403, "Forbidden")
        for *_, version in cloud.versions.values():
            if variables := version.get("env_variables"):
                require(not cloud.why_it_cannot_start(version["service_account"], variables), 503, "Down")
        require("health" not in self.refuse, 503, "Down")
        return Reply(200, {"status": "ok"})

    def generate_token(self, caller, request, account):
        self.token_lag -= 1
        may = self.cloud.holds(caller, "roles/iam.serviceAccountTokenCreator", f"account/{account}")
        require("iamcredentials" in self.cloud.apis and may and self.token_lag < 0, 403, "Permission denied.")
        require(request.body.keys() <= {"scope", "lifetime", "delegates"}, 400, "Unknown field.")
        return {"accessToken": self.issue_token(account, request.body["scope"])}

    def _check_config_call(self, caller, request):
        require(caller == OPERATOR, 403, "This takes a user's credentials.")
        require(request.headers.get("x-goog-user-project") in (NUMBER, PROJECT), 403, "No quota project.")
        require({"gsuiteaddons", "chat"} <= self.cloud.apis, 403, "SERVICE_DISABLED")

    def read_config(self, caller, request):
        self._check_config_call(caller, request)
        require(self.cloud.chat_app, 404, "No Chat app.")
        full = request.query.get("view") == "FULL"
        return {k: v for k, v in self.cloud.chat_app.items() if full or k != "interactiveFeatureConfig"}

    def write_config(self, caller, request):
        self._check_config_call(caller, request)
        config = copy.deepcopy(self.cloud.chat_app or {})
        for path in (mask := request.query["updateMask"].split(",")):
            *parents, leaf = path.split(".")
            reduce(dict.get, parents, config)[leaf] = reduce(dict.get, parents, request.body)[leaf]
        features = config["interactiveFeatureConfig"]
        require(request.body.keys() <= _CONFIG_FIELDS and features.keys() <= _FEATURES, 400, "Unknown field.")
        require(
            3 <= len(config["displayName"]) <= 25 and 1 <= len(config["description"]) <= 40, 400, "Length."
        )
        require(all("@" in each for each in features["allowlistedTestingPrincipals"]), 400, "Not an email.")
        require(
            features["connectionConfig"]["httpEndpointConfig"]["commonUrl"][:8] == "https://", 400, "URL."
        )
        commands = features["appCommands"]
        require(len({each["commandId"] for each in commands}) == len(commands), 400, "Repeated id.")
        for each in commands:
            require(1 <= each["commandId"] <= 1000 and 1 <= len(each["description"]) <= 50, 400, "Command.")
            if each["commandType"] == "MESSAGE_ACTION":
                require(each["displayName"] and "command" not in each, 400, "Command.")
                continue
            require(
                re.fullmatch(r"/\S{2,49}", each["command"]) and "displayName" not in each, 400, "Command."
            )
        self.writes.append(mask)
        self.cloud.chat_app = config
        return config

    def access_secret(self, caller, request, version):
        secret = f"secret/{version.split('/')[3]}"
        require(self.cloud.holds(caller, "roles/secretmanager.secretAccessor", secret), 403, "Denied.")
        return {"payload": {"data": base64.b64encode(self.cloud.secret_at(version).encode()).decode()}}

    def sql_instance(self, caller, request, name):
        require(self.cloud.holds(caller, "roles/cloudsql.client", f"project/{PROJECT}"), 403, "Denied.")
        return {key: self.cloud.sql[name][key] for key in ("name", "state", "settings")}

    def test_permissions(self, caller, request, kind, name):
        return self._permitted(caller, f"{kind.lower()}/{name}", request.body["permissions"])

    def test_bucket(self, caller, request, name):
        require(name in self.cloud.buckets, 404, "The specified bucket does not exist.")
        return self._permitted(caller, f"bucket/{name}", [request.query["permissions"]])

    def _permitted(self, caller, resource, asked):
        held = [p for p in asked if caller == OPERATOR or self.cloud.holds(caller, _GRANTED_BY[p], resource)]
        return {"permissions": held} if held else {}

    def app(self, caller, request, name):
        return {"name": request.path.removeprefix("/v1beta/")}
