"""The state of an imaginary Google Cloud, shared by the stand-ins for gcloud and for the REST APIs."""

import re
from dataclasses import dataclass, field

from tests.deploy.fake_iam import PREDEFINED

PROJECT = "sandbox-project"
NUMBER = "123456789012"
OTHER_PROJECT = "agents-project"
OTHER_NUMBER = "999999999999"
OPERATOR = "alex@example.com"
ACCOUNT = f"chat-bridge@{PROJECT}.iam.gserviceaccount.com"
APP = f"projects/{PROJECT}/locations/us/apps/support"
PRIVATE_ADDRESS = "127.0.0.77"  # of a database. On loopback, should anything try it.
RUN_URL = f"https://chat-bridge-{NUMBER}.us-central1.run.app/"


@dataclass
class Cloud:
    apis: set = field(default_factory=lambda: {"ces", "storage"})
    accounts: set = field(default_factory=set)
    bindings: set = field(default_factory=set)  # (resource, member, role)
    conditional: set = field(default_factory=set)  # the same, with a title and an expression
    roles: dict = field(default_factory=dict)
    queues: dict = field(default_factory=dict)
    buckets: dict = field(default_factory=dict)
    secrets: dict = field(default_factory=dict)  # name to its versions' values
    sql: dict = field(default_factory=dict)
    backups: list = field(default_factory=list)
    run: dict = field(default_factory=dict)
    application: dict | None = None
    versions: dict = field(default_factory=dict)  # App Engine service to its app.yaml files, oldest first
    traffic: dict = field(default_factory=dict)  # App Engine service to the id of the version that has it
    chat_app: dict | None = None
    builds: list = field(default_factory=list)  # the file names of each upload
    monitoring: dict = field(default_factory=dict)
    schema: str = ""  # that the database has been migrated to

    # What the organisation has decided.
    operator: str = OPERATOR  # whom gcloud acts as: an Owner, but for `lacks`
    billing: bool = True
    lacks: set = field(default_factory=set)  # the operator's missing permissions, each after its project
    policies: dict = field(default_factory=dict)  # a constraint to True, or to a listPolicy
    networks: dict = field(default_factory=dict)  # by resource name, with their subnets
    groups: dict = field(default_factory=dict)  # each one's members
    unsupported: set = field(default_factory=set)  # permissions that a custom role may not hold
    unknown: set = field(default_factory=set)  # permissions that IAM refuses to be asked about

    # How many seconds a new "api", "account" or "binding" takes to be known, and "sql" stays busy.
    lag: dict = field(default_factory=dict, compare=False)
    made_at: dict = field(default_factory=dict, compare=False)
    now: float = field(default=0.0, compare=False)

    def make(self, kind, name):
        self.made_at[kind, name] = self.now

    def settled(self, kind, name):
        return self.now >= self.made_at.get((kind, name), -1e9) + self.lag.get(kind, 0)

    def api_refusal(self, api):
        """In Google's words, which are the same for an API that is off and for one just enabled."""
        if api in self.apis and self.settled("api", api):
            return ""
        return (
            f"The API has not been used in project {NUMBER} before or it is disabled. Enable it by visiting "
            f"https://console.developers.google.com/apis/api/{api}.googleapis.com/overview?project={NUMBER} "
            "then retry. If you enabled this API recently, wait a few minutes for the action to propagate."
        )

    def allows(self, constraint, value):
        policy = self.policies.get(constraint, {})
        return value in policy.get("allowedValues", [value]) and value not in policy.get("deniedValues", [])

    def holds(self, email, role, resource):
        bindings = (b for b in self.bindings if self.settled("binding", b))
        return any(
            b[0] == resource and b[1] in (email, f"user:{email}", f"serviceAccount:{email}") and b[2] == role
            for b in bindings
        )

    def permissions(self, email, name):
        """On a project, or on something in it."""
        held, project = set(), f"project/{name.split('/')[1]}"
        for binding in self.bindings | self.conditional:
            resource, member, role, *condition = binding
            if resource == project and member.endswith(f":{email}") and self.settled("binding", binding):
                custom = self.roles.get(role, {})
                if not custom.get("deleted") and (not condition or _is_met(condition[1], name)):
                    held |= PREDEFINED.get(role) or set(custom.get("includedPermissions", []))
        return held

    def serving(self, service):
        versions = self.versions[service]
        return next((each for each in versions if each.get("id") == self.traffic.get(service)), versions[-1])

    def roles_of(self, email):
        return {(resource, role) for resource, member, role in self.bindings if member.endswith(f":{email}")}

    def secret_at(self, version):
        _, _, _, name, _, number = version.split("/")
        return self.secrets[name][int(number) - 1]

    @property
    def variables(self):
        """Those of the one deployed bridge."""
        deployed = [service["env"] for service in self.run.values()]
        deployed += [self.serving(service).get("env_variables", {}) for service in self.versions]
        [variables] = [each for each in deployed if "BRIDGE_APP" in each]
        return variables

    def why_it_cannot_start(self, account, variables, sockets=None, network=None):
        """What a real bridge would stumble over, given these settings. Empty if nothing."""
        for value in variables.values():
            if "/secrets/" in value:
                secret = f"secret/{value.split('/')[3]}"
                if not self.holds(account, "roles/secretmanager.secretAccessor", secret):
                    return f"may not read {secret}"
        url = self.secret_at(variables["BRIDGE_DATABASE_URL"])
        if PRIVATE_ADDRESS in url:
            instance = self.sql["chat-bridge"]
            if network != instance["settings"]["ipConfiguration"].get("privateNetwork"):
                return "no route to the database"
        elif "/cloudsql/" in url:
            connection = url.split("/cloudsql/")[1]
            instance = self.sql[connection.split(":")[-1]]
            if not instance["settings"]["ipConfiguration"]["ipv4Enabled"]:
                return "the socket needs a public address"
            if sockets is not None and connection not in sockets:
                return "no socket"
            if not self.holds(account, "roles/cloudsql.client", f"project/{PROJECT}"):
                return "may not use Cloud SQL"
        else:
            return ""
        user, password, database = re.match(r".*//(.*):(.*)@.*?/(\w+)", url).groups()
        if instance["users"].get(user) != password or database not in instance["databases"]:
            return "password authentication failed"
        return ""


def _is_met(expression, name):
    clauses = [
        re.fullmatch(r'resource\.name(?: == "([^"]+)"|\.startsWith\("([^"]+)"\))', clause).groups()
        for clause in expression.split(" || ")
    ]
    return any(name == whole if whole else name.startswith(start) for whole, start in clauses)
