"""The REST calls that only deploy and doctor make, and IAM in front of the sandbox's assistant."""

import base64
import copy
import re
from functools import reduce

from bridge.sandbox.assistant import Script
from bridge.sandbox.base.discovery import schemas
from bridge.sandbox.base.service import Caller
from bridge.sandbox.base.wire import Refusal, Reply
from tests.deploy import fake_monitoring
from tests.deploy.cloud import NUMBER, OTHER_NUMBER, OTHER_PROJECT, PROJECT
from tests.deploy.fake_iam import NOT_ON_A_PROJECT, TESTABLE
from tests.deploy.fake_monitoring import paged, require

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


class FakeApis:
    def __init__(self, cloud, sandbox):
        self.cloud = cloud
        self.writes = []  # the mask of each change to the Chat app
        self.refuse = {}  # a route's name to the status that it answers with
        self.turns_take = {"ces.assistantSessions.get"}  # Google's guide says that they may take more
        self.tools_take = set()  # beyond the permission that each tool is named for
        self.config_takes_machines = True  # whether the Chat App Config API accepts a service account
        sandbox.assistant.responder = self._answer
        self.non_member = 404  # Google doesn't say
        self.visits = []  # the host of each request for /health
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
            ("GET", r"/v1beta/projects/[^/]+/locations/\w+/apps/[^/]+(/changelogs|/deployments)?", self.app),
            ("POST", r"/v1/projects/([^/]+):testIamPermissions", self.test_project),
            ("POST", r"/v1/permissions:queryTestablePermissions", self.testable),
            ("GET", r"/v1/groups(?::lookup|/([^/]+)/memberships:(\w+))", self.group),
            ("GET", r"/v1/projects/([^/]+)/roles", self.custom_roles),
            *(
                (m, rf"/v[123]/projects/{PROJECT}/(\w+)(/\w+)?", self.monitoring)
                for m in ("GET", "POST", "PUT", "DELETE")
            ),
        ]

    def issue_token(self, email, scopes=(CLOUD_PLATFORM,)):
        token = self._tokens.issue(*scopes)
        self._tokens.issued[token] = Caller(email, frozenset(scopes))
        return token

    def _handle(self, request):
        try:
            if request.path == "/health":
                return self.health(request.headers["x-meant-for"], request.headers.get("authorization"))
            if request.path.startswith("/v1beta/"):
                self._check_assistant_roles(self._caller(request), _by_id(request.path[8:]))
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

    def _require_api(self, api):
        require(not (refusal := self.cloud.api_refusal(api)), 403, refusal)

    def _check_assistant_roles(self, caller, name):
        if caller != self.cloud.operator:
            held, kind = self.cloud.permissions(caller, name), [*name.split("/")[6:7], "apps"][0]
            takes = {"apps": {"ces.apps.get"}, "assistantSessions": self.turns_take}.get(
                kind, {f"ces.{kind}.list"}
            )
            require(takes <= held, 403, "Permission denied.")
            require("serviceusage.services.use" in held, 403, "Needs serviceusage.services.use")

    def _answer(self, body, session):
        """The assistant reads the app only if it is asked to. Its tools have the caller's rights."""
        script, app = Script(), session.name.partition("/assistantSessions/")[0]
        if "use no tools" not in body.get("message", "").lower():
            script.tool("get_tool_schema", response={"status": "success", "schemas": {}})
            held = self.cloud.permissions(session.requestor, _by_id(app))
            for tool, permission, result in (
                ("get_app", "ces.apps.get", {"name": app}),
                ("list_agents", "ces.agents.list", {}),
            ):
                lacking = sorted({permission, *self.tools_take} - held)
                if lacking and session.requestor != self.cloud.operator:
                    result = {"error": f"403 Permission '{lacking[0]}' denied on resource '{app}'."}
                script.tool(tool, response=result, wrapped=tool == "list_agents")
        return script.say("Here is what I could find.")

    def health(self, host, authorization):
        assert authorization is None, "a token was sent to the service"
        assert len(host.split(".")[0]) <= 63, "no such host can exist"
        self.visits.append(host)
        cloud = self.cloud
        for service in cloud.run.values():
            require(service["no_invoker_iam_check"] or "BRIDGE_APP" not in service["env"], 403, "Forbidden")
        if host.endswith(".appspot.com"):
            # An unknown version or service is routed to the default one.
            *names, _ = host.split("-dot-")
            service = names[-1] if names and names[-1] in cloud.versions else "default"
            named = [each for each in cloud.versions[service] if [each["id"]] == names[:1]]
            version = named[0] if named else cloud.serving(service)
            require(not version.get("crashes") and not version.get("stopped"), 503, "Down")
            require(
                not cloud.why_it_cannot_start(version["service_account"], version["env_variables"]), 503, ""
            )
        require("health" not in self.refuse, 503, "Down")
        return Reply(200, {"status": "ok"})

    def generate_token(self, caller, request, account):
        self._require_api("iamcredentials")
        may = self.cloud.holds(caller, "roles/iam.serviceAccountTokenCreator", f"account/{account}")
        require(may, 403, "Permission denied.")
        require(request.body.keys() <= {"scope", "lifetime", "delegates"}, 400, "Unknown field.")
        return {"accessToken": self.issue_token(account, request.body["scope"])}

    def _check_config_call(self, caller, request):
        require(caller == self.cloud.operator, 403, "Permission denied.")
        is_person = "@" in caller and not caller.endswith(".gserviceaccount.com")
        require(is_person or self.config_takes_machines, 403, "This takes a user's credentials.")
        require(request.headers.get("x-goog-user-project") in (NUMBER, PROJECT), 403, "No quota project.")
        self._require_api("gsuiteaddons")
        self._require_api("chat")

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
            slash = each["commandType"] == "SLASH_COMMAND"
            name, pattern = ("command", r"/\S{2,49}") if slash else ("displayName", ".{1,50}")
            require(each.keys() & {"command", "displayName"} == {name}, 400, "Command.")
            require(re.fullmatch(pattern, each[name]), 400, "Command.")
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
        held = [
            p
            for p in asked
            if caller == self.cloud.operator or self.cloud.holds(caller, _GRANTED_BY[p], resource)
        ]
        return {"permissions": held} if held else {}

    def app(self, caller, request, collection):
        return {} if collection else {"name": request.path.removeprefix("/v1beta/")}

    def test_project(self, caller, request, project):
        asked = set(request.body["permissions"])
        require(len(asked) <= 100, 400, "Too many permissions.")
        require(not asked & self.cloud.unknown, 400, "A permission is not valid for this resource.")
        if caller == self.cloud.operator:
            held = {each for each in asked - NOT_ON_A_PROJECT if (project, each) not in self.cloud.lacks}
        else:
            self._require_api("cloudresourcemanager")
            held = asked & self.cloud.permissions(caller, _by_id(f"projects/{project}"))
        return {"permissions": sorted(held)} if held else {}

    def testable(self, caller, request):
        schemas("iam.v1").check("QueryTestablePermissionsRequest", request.body)
        level = {"customRolesSupportLevel": "NOT_SUPPORTED"}
        found = [
            {"name": each, **(level if each in self.cloud.unsupported else {})} for each in sorted(TESTABLE)
        ]
        return paged("permissions", found, request.body.get("pageToken"), 80)

    def custom_roles(self, caller, request, project):
        """One that was deleted over seven days ago is not listed, although its id is still blocked."""
        require(
            (project, "iam.roles.list") not in self.cloud.lacks,
            403,
            "You don't have permission to list roles.",
        )
        hidden = () if request.query.get("view") == "FULL" else ("includedPermissions",)
        shown = (None, True) if request.query.get("showDeleted") == "true" else (None,)
        roles = [
            {"name": name} | {key: value for key, value in role.items() if key not in hidden}
            for name, role in self.cloud.roles.items()
            if name.split("/")[1] == project and role.get("deleted") in shown
        ]
        return paged("roles", roles, request.query.get("pageToken"), 300)

    def group(self, caller, request, group, question):
        """People see every group. A service account sees those that it is in."""
        self._require_api("cloudidentity")
        require(
            caller != self.cloud.operator or "x-goog-user-project" in request.headers,
            403,
            "No quota project.",
        )
        group = group or request.query["groupKey.id"]
        members = self.cloud.groups.get(group)
        require(
            members is not None and caller in (self.cloud.operator, *members),
            403,
            "Denied (or it may not exist).",
        )
        if question == "lookup":
            require(request.query["memberKey.id"] in members, self.non_member, "No such membership.")
        return {"name": f"groups/{group}"} if question in (None, "lookup") else {}

    def monitoring(self, caller, request, kind, identifier):
        return fake_monitoring.serve(self.cloud, request, kind, identifier)


def _by_id(name):
    return name.replace(NUMBER, PROJECT).replace(OTHER_NUMBER, OTHER_PROJECT)
