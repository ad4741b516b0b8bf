"""A stateful gcloud. It refuses what Google would: unknown commands, disabled APIs, duplicates, absences."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.deploy.cloud import NUMBER, OPERATOR, OTHER_NUMBER, OTHER_PROJECT, PRIVATE_ADDRESS, PROJECT
from tests.deploy.fake_iam import PREDEFINED, TAKES, TESTABLE

_PROJECTS = {PROJECT: NUMBER, OTHER_PROJECT: OTHER_NUMBER}
_APIS = {
    "run": "run",
    "app": "appengine",
    "sql": "sqladmin",
    "tasks": "cloudtasks",
    "secrets": "secretmanager",
    "org-policies": "orgpolicy",
}
_READS = {"list", "describe", "get-iam-policy", "access", "print-access-token", "version"}
_BUSY = "HTTPError 409: Operation failed because another operation was already in progress."
_NO_BUILD = "PERMISSION_DENIED: Build failed because the service account is missing required IAM permissions."
_POLICIES = {
    "projects": "project",
    "iam service-accounts": "account",
    "tasks queues": "queue",
    "storage buckets": "bucket",
    "secrets": "secret",
}


class Refused(Exception):
    pass


@dataclass
class Invocation:
    command: str
    arguments: list
    stdin: str

    @property
    def changes(self):
        return self.command.split()[-1] not in _READS


def require(condition, message):
    if not condition:
        raise Refused(message)


class FakeGcloud:
    """A command is the method of its name, and its flags are that method's parameters."""

    def __init__(self, cloud, issue_token):
        self.cloud = cloud
        self.calls = []
        self.config = {"core": {"account": OPERATOR, "project": PROJECT}}
        self.release = "528.0.0"
        self.seconds_to_create_sql = 1
        self.fault = lambda call: None  # may return (message, whether the call takes effect all the same)
        self.code_crashes = False  # in whatever is deployed from now on
        self._issue_token = issue_token

    @property
    def changes(self):
        return [call.command for call in self.calls if call.changes]

    def __call__(self, argv, *, input, env, **_):
        assert env["CLOUDSDK_CORE_DISABLE_FILE_LOGGING"] == "true", "gcloud would log secrets"
        words = [word for word in argv[1:] if not word.startswith("--")]
        flags = dict((*word.split("=", 1), True)[:2] for word in argv[1:] if word.startswith("--"))
        if flags.pop("--flags-file", None):
            flags |= json.loads(input)
        flags = {name[2:].replace("-", "_").replace("async", "async_"): v for name, v in flags.items()}
        assert flags.pop("quiet"), "gcloud would wait for an answer"
        as_json = flags.pop("format", None) == "json"
        self._project, self._stdin = flags.pop("project", None), input
        command, method, rest = self._look_up(words)
        assert self._project or words[0] in ("config", "auth", "version", "projects"), (
            "gcloud would use its own project"
        )
        self.calls.append(call := Invocation(command, argv[1:], input))
        failure, applied = self.fault(call) or ("", True)
        try:
            api = _APIS.get(words[0])
            require(not (refusal := api and self.cloud.api_refusal(api)), f"PERMISSION_DENIED: {refusal}")
            for permission in TAKES.get(command, []):
                project = rest[2] if words[0] == "projects" else self._project
                require((project, permission) not in self.cloud.lacks, f"PERMISSION_DENIED: {permission}")
            if api == "sqladmin" and call.changes:
                require(self.cloud.settled("sql", ""), _BUSY)
            result = method(*rest, **flags) if applied else None
            require(not failure, failure)
        except Refused as refusal:
            return subprocess.CompletedProcess(argv, 1, "", f"ERROR: (gcloud.{command}) {refusal}\n")
        return subprocess.CompletedProcess(argv, 0, json.dumps(result) if as_json else result, "")

    def _look_up(self, words):
        for length in (4, 3, 2, 1):
            command = " ".join(words[:length])
            group, _, verb = command.rpartition(" ")
            if "iam-policy" in verb and group in _POLICIES:
                return command, self._policy, [_POLICIES[group], verb.split("-")[0], *words[length:]]
            if method := getattr(self, re.sub("[ -]", "_", command), None):
                return command, method, words[length:]
        raise AssertionError(f"The stand-in has no command {words}")

    # Projects and IAM

    def config_list(self):
        return self.config

    def version(self):
        return {"Google Cloud SDK": self.release, "core": "2025.06.23"}

    def auth_print_access_token(self):
        return self._issue_token(self.cloud.operator)

    def projects_describe(self, name):
        found = [{"projectId": i, "projectNumber": n} for i, n in _PROJECTS.items() if name in (i, n)]
        require(found, f"[{OPERATOR}] does not have permission to access projects instance [{name}]")
        return found[0]

    def billing_projects_describe(self, name):
        return {"projectId": name, "billingEnabled": self.cloud.billing}

    def resource_manager_org_policies_describe(self, constraint, *, effective):
        require(
            ".managed." not in constraint, "INVALID_ARGUMENT: this version of the API has no such constraint"
        )
        policy = self.cloud.policies.get(constraint, {"allValues": "ALLOW"})
        return {"booleanPolicy": {"enforced": True}} if policy is True else {"listPolicy": policy}

    def org_policies_describe(self, constraint, *, effective):
        return {"spec": {"rules": [{"enforce": constraint in self.cloud.policies}]}}

    def _obey(self, *constraints):
        for each in constraints:
            require(each not in self.cloud.policies, f"FAILED_PRECONDITION: constraints/{each} is violated")

    def _place(self, api, location):
        """Where something new is kept."""
        asked = {"gcp.resourceLocations": location}
        asked |= dict.fromkeys(
            ("gcp.restrictServiceUsage", "gcp.restrictNonCmekServices"), f"{api}.googleapis.com"
        )
        for constraint, value in asked.items():
            require(self.cloud.allows(constraint, value), f"{value} violates constraints/{constraint}")

    def _know(self, account):
        denied = f"PERMISSION_DENIED: Permission denied on service account {account} (or it may not exist)."
        require(self.cloud.settled("account", account), denied)

    def services_list(self, *, enabled):
        return [{"config": {"name": f"{api}.googleapis.com"}} for api in self.cloud.apis]

    def services_enable(self, *names):
        require(len(names) <= 20, "At most 20 services at a time")
        require(self.cloud.billing, "FAILED_PRECONDITION: Billing must be enabled for activation of service")
        for api in {name.removesuffix(".googleapis.com") for name in names} - self.cloud.apis:
            self.cloud.apis.add(api)
            self.cloud.make("api", api)

    def iam_service_accounts_list(self):
        return [{"email": email} for email in self.cloud.accounts]

    def iam_service_accounts_create(self, name, *, display_name):
        email = f"{name}@{self._project}.iam.gserviceaccount.com"
        require(6 <= len(name) <= 30 and email not in self.cloud.accounts, "ALREADY_EXISTS, or a bad name")
        self._obey("iam.disableServiceAccountCreation", "iam.managed.disableServiceAccountCreation")
        self.cloud.accounts.add(email)
        self.cloud.make("account", email)

    def iam_roles_create(self, role_id, **role):
        name = f"projects/{self._project}/roles/{role_id}"
        blocked = (
            f"FAILED_PRECONDITION: You can't create a role_id ({role_id}) which has been marked for deletion."
        )
        require(not self.cloud.roles.get(name, {}).get("deleted"), blocked)
        require(name not in self.cloud.roles, f"ALREADY_EXISTS: A role named {role_id} already exists.")
        self.cloud.roles[name] = self._role(**role)

    def iam_roles_update(self, role_id, **role):
        name = f"projects/{self._project}/roles/{role_id}"
        require(not self.cloud.roles[name].get("deleted"), "FAILED_PRECONDITION: it is deleted")
        self.cloud.roles[name] = self._role(**role)

    def _role(self, *, title, permissions, description="", stage="ALPHA"):
        for each in permissions.split(","):
            require(
                each in TESTABLE - self.cloud.unsupported, f"INVALID_ARGUMENT: Permission {each} is not valid"
            )
        require(len(title) <= 100 and len(description) <= 256, "INVALID_ARGUMENT: too long")
        return {"includedPermissions": permissions.split(","), "stage": stage}

    def _policy(self, kind, verb, name, *, member=None, role=None, condition=None, location=None):
        cloud, name = self.cloud, name.removeprefix("gs://")
        known = {"project": _PROJECTS, "account": cloud.accounts, "queue": cloud.queues}
        known |= {"bucket": cloud.buckets, "secret": cloud.secrets}
        require(name in known[kind], f"NOT_FOUND: {kind} {name}")
        resource = f"{kind}/{name}"
        if kind == "account":
            self._know(name)
        if verb == "get":
            held = [
                {"role": r, "members": [m]}
                | ({"condition": {"title": c[0], "expression": c[1]}} if c else {})
                for where, m, r, *c in cloud.bindings | cloud.conditional
                if where == resource
            ]
            return {"etag": "ACAB", **({"bindings": held} if held else {})}
        conditions = any(each[0] == resource for each in cloud.conditional)
        require(
            condition or not conditions,
            "A policy that has conditions needs --condition in non-interactive mode",
        )
        binding, held = (resource, member, role), cloud.bindings
        if isinstance(condition, dict):
            binding, held = (*binding, condition["title"], condition["expression"]), cloud.conditional
        if verb == "remove":
            require(binding in held, "Policy binding not found!")
            return held.remove(binding)
        is_federated = member.startswith("principal://iam.googleapis.com/")
        is_account = re.fullmatch(r"serviceAccount:.+\.gserviceaccount\.com|user:[^@:/]+@[\w.]+", member)
        require(is_federated or is_account, f"INVALID_ARGUMENT: The member {member} is of an unknown type.")
        if (email := member.split(":")[1]).endswith(f"@{PROJECT}.iam.gserviceaccount.com"):
            known = email in cloud.accounts and cloud.settled("account", email)
            require(known, f"INVALID_ARGUMENT: Service account {email} does not exist.")
        unknown = role.startswith("roles/ces.") and role not in PREDEFINED
        require(not unknown, f"INVALID_ARGUMENT: Role {role} is not supported for this resource.")
        live = role.startswith("roles/") or not cloud.roles.get(role, {"deleted": True}).get("deleted")
        require(live, f"INVALID_ARGUMENT: Role ({role}) does not exist in the resource's hierarchy.")
        held.add(binding)
        cloud.make("binding", binding)
        return {}

    # Networks

    def compute_networks_describe(self, name):
        full_name = f"projects/{self._project}/global/networks/{name}"
        require(full_name in self.cloud.networks, f"The resource '{full_name}' was not found")
        peered = self.cloud.networks[full_name]["peered"]
        return {"peerings": [{"name": "servicenetworking-googleapis-com"}]} if peered else {}

    def compute_networks_subnets_describe(self, name, *, region):
        full_name = f"projects/{self._project}/regions/{region}/subnetworks/{name}"
        for network, content in self.cloud.networks.items():
            if size := content["subnets"].get(full_name):
                url = f"https://www.googleapis.com/compute/v1/{network}"
                return {"network": url, "ipCidrRange": f"127.0.0.0/{size}"}
        raise Refused(f"The resource '{full_name}' was not found")

    # Queue, bucket and secrets

    def tasks_queues_list(self, *, location):
        return [queue for queue in self.cloud.queues.values() if f"/{location}/" in queue["name"]]

    def tasks_queues_create(self, name, *, location, max_attempts, min_backoff, max_backoff, **limits):
        require(name not in self.cloud.queues, "ALREADY_EXISTS: Queue already exists")
        require(location[-1].isdigit(), f"INVALID_ARGUMENT: Location '{location}' is not a valid location")
        require(self.cloud.allows("gcp.resourceLocations", location), "violates gcp.resourceLocations")
        full_name = f"projects/{PROJECT}/locations/{location}/queues/{name}"
        self.cloud.queues[name] = {"name": full_name, "state": "RUNNING"}
        self.tasks_queues_update(name, location=location, **limits)

    def tasks_queues_update(self, name, *, location, max_concurrent_dispatches):
        require(int(max_concurrent_dispatches) <= 5000, "INVALID_ARGUMENT")
        self.cloud.queues[name]["rateLimits"] = {"maxConcurrentDispatches": int(max_concurrent_dispatches)}

    def storage_buckets_list(self):
        return [{"name": name} for name, b in self.cloud.buckets.items() if b["project"] == self._project]

    def storage_buckets_create(self, url, *, location, lifecycle_file, **protection):
        require((name := url.removeprefix("gs://")) not in self.cloud.buckets, "HTTPError 409: not available")
        self._place("storage", location)
        rules = json.loads(Path(lifecycle_file).read_text())
        self.cloud.buckets[name] = {"project": self._project, "location": location, **rules, **protection}

    def secrets_list(self):
        return [{"name": f"projects/{NUMBER}/secrets/{name}"} for name in self.cloud.secrets]

    def secrets_create(self, name, *, replication_policy, locations="global"):
        require((replication_policy == "automatic") == (locations == "global"), "Locations need user-managed")
        self._place("secretmanager", locations)
        require(name not in self.cloud.secrets, "ALREADY_EXISTS")
        self.cloud.secrets[name] = []

    def secrets_versions_list(self, name):
        numbers = range(len(self.cloud.secrets[name]), 0, -1)
        return [
            {"name": f"projects/{NUMBER}/secrets/{name}/versions/{n}", "state": "ENABLED"} for n in numbers
        ]

    def secrets_versions_add(self, name, *, data_file):
        require(data_file == "-" and self._stdin, "The payload is empty")
        self.cloud.secrets[name].append(self._stdin)
        return self.secrets_versions_list(name)[0]

    def secrets_versions_access(self, number, *, secret):
        require(secret in self.cloud.secrets, f"NOT_FOUND: Secret [{secret}] not found")
        return self.cloud.secrets[secret][int(number) - 1]

    # Cloud SQL

    def sql_instances_list(self):
        for instance in self.cloud.sql.values():
            if instance["state"] == "PENDING_CREATE" and self.cloud.now >= self._ready_at:
                instance["state"] = "RUNNABLE"
                private = "privateNetwork" in instance["settings"]["ipConfiguration"]
                instance["ipAddresses"] = (
                    [{"type": "PRIVATE", "ipAddress": PRIVATE_ADDRESS}] if private else []
                )
                self.cloud.make("sql", "")  # its first backup begins
        hidden = ("users", "databases")
        return [
            {key: value for key, value in each.items() if key not in hidden}
            for each in self.cloud.sql.values()
        ]

    def sql_instances_create(self, name, *, region, tier, edition="enterprise-plus", network=None, **options):
        require(name not in self.cloud.sql, "HTTPError 409: The Cloud SQL instance already exists")
        require(edition == "enterprise", f"Invalid Tier ({tier}) for (ENTERPRISE_PLUS) Edition")
        self._place("sqladmin", region)
        self._place("sqladmin", options.get("backup_location", region[:2]))
        addresses = {"ipv4Enabled": not options.get("no_assign_ip")}
        if addresses["ipv4Enabled"]:
            self._obey("sql.restrictPublicIp", "sql.managed.restrictPublicIp")
        else:
            require("servicenetworking" in self.cloud.apis, "SERVICE_NETWORKING_NOT_ENABLED")
            require(self.cloud.networks[network]["peered"], "NETWORK_NOT_PEERED")
            addresses["privateNetwork"] = network
        self._ready_at = self.cloud.now + self.seconds_to_create_sql
        self.cloud.sql[name] = {
            "name": name,
            "region": region,
            "state": "PENDING_CREATE",
            "connectionName": f"{PROJECT}:{region}:{name}",
            "settings": {"tier": tier, "activationPolicy": "ALWAYS", "ipConfiguration": addresses},
            "users": {"postgres": None},
            "databases": ["postgres"],
        }

    def sql_instances_patch(self, name, *, tier):
        self._running(name)["settings"]["tier"] = tier

    def sql_databases_list(self, *, instance):
        return [{"name": name} for name in self._running(instance)["databases"]]

    def sql_databases_create(self, name, *, instance):
        require(name not in self._running(instance)["databases"], "database already exists")
        self._running(instance)["databases"].append(name)

    def sql_users_list(self, *, instance):
        return [{"name": name} for name in self._running(instance)["users"]]

    def sql_users_create(self, name, *, instance, password):
        require(name not in self._running(instance)["users"], "role already exists")
        self._running(instance)["users"][name] = password

    def sql_users_set_password(self, name, *, instance, password):
        require(name in self._running(instance)["users"], "role does not exist")
        self._running(instance)["users"][name] = password

    def sql_backups_create(self, *, instance, description, location=None):
        self._place("sqladmin", location or self._running(instance)["region"][:2])
        self.cloud.backups.append(self.cloud.schema)

    def sql_backups_restore(self, backup, *, restore_instance):
        """Any version that may yet start, for a task or a request, migrates the database again."""
        live = [service["env"] for service in self.cloud.run.values()]
        live += [v["env_variables"] for each in self.cloud.versions.values() for v in each]
        self.cloud.schema = max([self.cloud.backups[-1], *(each["DEPLOYED_SCHEMA"] for each in live)])

    def _running(self, name):
        require(self.cloud.sql.get(name, {}).get("state") == "RUNNABLE", "The instance is not running")
        return self.cloud.sql[name]

    # Cloud Run

    def run_services_list(self):
        return [_knative(name, service) for name, service in self.cloud.run.items()]

    def run_deploy(self, name, *, region, source=None, build_service_account=None, image=None, **options):
        require(bool(source) != bool(image), "Give one of --source and --image")
        self._know(options["service_account"])
        if name not in self.cloud.run:
            self._place("run", region)
            require(self.cloud.allows("run.allowedIngress", "all"), "violates constraints/run.allowedIngress")
        if options.get("no_invoker_iam_check"):
            self._obey("run.managed.requireInvokerIam")
        if source:
            self._know(builder := build_service_account.split("/")[-1])
            require(self.cloud.holds(builder, "roles/run.builder", f"project/{PROJECT}"), _NO_BUILD)
            require(Path(source, "Dockerfile").exists(), "Buildpacks would guess the command")
            self._build(source)
        self.cloud.run.setdefault(name, run_service(region, {}))["image"] = image or "built"
        self.run_services_update(name, region=region, **options)

    def run_services_update(self, name, *, region, update_env_vars=(), remove_env_vars=(), **options):
        service = self.cloud.run[name]
        require(service["region"] == region, f"Cannot find service [{name}]")
        if "network" in options:
            size = self.cloud.networks[options["network"]]["subnets"][options["subnet"]]
            require(size <= 26 and f"/{region}/" in options["subnet"], "The subnet can't be used")
        service["env"] = {k: v for k, v in service["env"].items() if k not in remove_env_vars}
        service["env"].update(update_env_vars)
        service["sockets"] |= set(filter(None, options.pop("add_cloudsql_instances", "").split(",")))
        service["no_cpu_throttling"] &= not options.pop("cpu_throttling", False)
        service.update(options)
        problem = self.cloud.why_it_cannot_start(
            service["service_account"], service["env"], service["sockets"], service.get("network")
        )
        service["ready"] = not problem and not self.code_crashes
        require(service["ready"], f"The user-provided container failed to start. {problem}")
        self.cloud.schema = max(self.cloud.schema, service["env"]["DEPLOYED_SCHEMA"])

    def run_services_delete(self, name, *, region):
        del self.cloud.run[name]

    def run_services_update_traffic(self, name, *, region, to_latest):
        self.cloud.run[name]["pinned"] = False

    def _build(self, folder):
        for api in ("cloudbuild", "artifactregistry"):
            require(not (refusal := self.cloud.api_refusal(api)), f"PERMISSION_DENIED: {refusal}")
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        self.cloud.builds.append({path.relative_to(folder).as_posix() for path in files})

    # App Engine

    def app_describe(self):
        absent = f"The current Google Cloud project [{PROJECT}] does not contain an App Engine application."
        require(self.cloud.application, absent)
        return self.cloud.application

    def app_create(self, *, region):
        require(not self.cloud.application, "The project already contains an App Engine application")
        require(region not in ("us-central1", "europe-west1"), f"Invalid region {region}")
        require(
            self.cloud.allows("gcp.resourceLocations", region if region[-1].isdigit() else f"{region}1"),
            "Not in that location",
        )
        self.cloud.application = application(region)

    def app_versions_list(self):
        return [
            {
                "service": service,
                "id": version["id"],
                "traffic_split": float(version is self.cloud.serving(service)),
                "version": self.app_versions_describe(version["id"], service=service),
            }
            for service, versions in self.cloud.versions.items()
            for version in reversed(versions)
        ]

    def _version(self, service, version):
        found = [each for each in self.cloud.versions[service] if each["id"] == version]
        require(found, f"Version [{version}] not found")
        return found[0]

    def app_versions_describe(self, version, *, service):
        content = self._version(service, version)
        status = "STOPPED" if content.get("stopped") else "SERVING"
        described = {"servingStatus": status, "serviceAccount": content.get("service_account")}
        described |= {
            "envVariables": content.get("env_variables"),
            "manualScaling": content.get("manual_scaling"),
        }
        if scaling := content.get("automatic_scaling"):
            limit = {"maxInstances": scaling["max_instances"]}
            described["automaticScaling"] = {"standardSchedulerSettings": limit}
        return {key: value for key, value in described.items() if value}

    def app_deploy(self, path, *, version=None, no_promote=False, promote=True, stop_previous_version=True):
        """It succeeds whether or not the version can start."""
        builder, cloud = self.app_describe()["serviceAccount"], self.cloud
        roles = ("roles/editor", "roles/cloudbuild.builds.builder")
        require(any(cloud.holds(builder, role, f"project/{PROJECT}") for role in roles), _NO_BUILD)
        content = json.loads(Path(path).read_text("utf-8"))
        self._know(content["service_account"])
        require(cloud.versions or content["service"] == "default", "The first service must be 'default'")
        self._build(Path(path).parent)
        versions = cloud.versions.setdefault(content["service"], [])
        version = version or f"20270101t00000{len(versions)}"
        assert version not in [each["id"] for each in versions], "a version would be overwritten"
        if not no_promote or not versions:
            cloud.traffic[content["service"]] = version
        versions.append(content | {"id": version, "crashes": self.code_crashes})
        cloud.schema = max(cloud.schema, content["env_variables"]["DEPLOYED_SCHEMA"])

    def app_services_set_traffic(self, service, *, splits):
        require(not self._version(service, splits.removesuffix("=1")).get("stopped"), "It is not serving")
        self.cloud.traffic[service] = splits.removesuffix("=1")

    def app_versions_stop(self, *versions, service):
        for version in versions:
            require("manual_scaling" in self._version(service, version), "It is scaled automatically")
            self._version(service, version)["stopped"] = True

    def app_versions_start(self, version, *, service):
        self._version(service, version).pop("stopped", None)

    def app_versions_delete(self, version, *, service):
        require(self._version(service, version) is not self.cloud.serving(service), "It is serving traffic")
        self.cloud.versions[service].remove(self._version(service, version))


def application(region):
    return {
        "locationId": region,
        "defaultHostname": f"{PROJECT}.uc.r.appspot.com",
        "serviceAccount": f"{PROJECT}@appspot.gserviceaccount.com",
    }


def run_service(region, variables):
    return {
        "region": region,
        "env": variables,
        "sockets": set(),
        "service_account": f"{NUMBER}-compute@developer.gserviceaccount.com",
        "max_instances": "100",
        "no_cpu_throttling": False,
        "no_invoker_iam_check": False,
        "ready": True,
        "pinned": False,
    }


def _knative(name, service):
    notes = {
        "autoscaling.knative.dev/maxScale": service["max_instances"],
        "run.googleapis.com/cpu-throttling": str(not service["no_cpu_throttling"]).lower(),
        "run.googleapis.com/cloudsql-instances": ",".join(service["sockets"]),
    }
    if "network" in service:
        joined = [{"network": service["network"], "subnetwork": service["subnet"]}]
        notes["run.googleapis.com/network-interfaces"] = json.dumps(joined)
    container = {"env": [{"name": key, "value": value} for key, value in service["env"].items()]}
    labels = {"cloud.googleapis.com/location": service["region"], **service.get("labels", {})}
    target = {"revisionName": "old"} if service["pinned"] else {"latestRevision": True}
    return {
        "metadata": {"name": name, "labels": labels},
        "spec": {
            "template": {
                "metadata": {"annotations": notes},
                "spec": {"serviceAccountName": service["service_account"], "containers": [container]},
            },
            "traffic": [{"percent": 100, **target}],
        },
        "status": {
            "latestCreatedRevisionName": "new",
            "latestReadyRevisionName": "new" if service["ready"] else "old",
        },
    }
