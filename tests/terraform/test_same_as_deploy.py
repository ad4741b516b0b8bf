"""For the same choices, the module and `chat-bridge deploy` make the same things."""

import json
import re

import pytest

from bridge.cli.deploying.choices import MANAGED
from bridge.cli.deploying.cloud_run import has_terraform_label
from bridge.cli.deploying.environment import BUCKET_GIVEN, IMAGE, SCHEMA, SOURCE, settings_from
from bridge.cli.deploying.roles import SESSIONS_ROLE
from tests.deploy.cloud import ACCOUNT, OPERATOR
from tests.deploy.fake_monitoring import of_kind
from tests.terraform.choices import CHOICES, GIVEN_INSTANCE, NETWORK, SECRETS, SUBNET
from tests.terraform.programs import MODULE

# What deploy notes for its own next run. Terraform has its state for that.
DEPLOYS_NOTES = {SOURCE, SCHEMA, IMAGE, BUCKET_GIVEN}


def deploy(terminal, name):
    """Deploy one set of choices, in a cloud that has what they refer to."""
    cloud = terminal.cloud
    # The module leaves these out, since only deploy can go on when IAM refuses one.
    cloud.unsupported |= SESSIONS_ROLE.optional_permissions
    cloud.groups["team@example.org"] = [OPERATOR, ACCOUNT]
    cloud.networks[NETWORK] = {"peered": True, "subnets": {SUBNET: 24}}
    if "existing_database" in CHOICES[name].variables:
        cloud.apis |= {"secretmanager", "sqladmin"}
        cloud.secrets["our-database"] = [f"postgresql://us:secret@/ours?host=/cloudsql/{GIVEN_INSTANCE}"]
        cloud.sql["ours"] = {
            "name": "ours",
            "state": "RUNNABLE",
            "region": "us-central1",
            "settings": {"ipConfiguration": {"ipv4Enabled": True}},
            "users": {"us": "secret"},
            "databases": ["ours"],
        }
    terminal.deploy("cloud-run", *CHOICES[name].options, typed=SECRETS["oauth_client_secret"])
    return cloud


def flags_of(terminal, command):
    """Return the flags of each of deploy's calls of a gcloud command."""
    calls = [call for call in terminal.gcloud.calls if call.command == command]
    return [dict(re.findall(r"--([\w-]+)=?(\S*)", " ".join(call.arguments))) for call in calls]


@pytest.mark.parametrize("name", CHOICES)
def test_both_ways_agree(terminal, states, name, subtests):
    cloud, state = deploy(terminal, name), states[name]
    for compare in (settings, rights, service, queue, database, secrets, buckets, apis, monitoring):
        with subtests.test(compare.__name__):
            compare(terminal, cloud, state)


def test_register_and_doctor_work_with_the_modules_settings(terminal, states):
    cloud, state = deploy(terminal, "a_team"), states["a_team"]
    labels = state.one("google_cloud_run_v2_service")["labels"]
    cloud.run[state.outputs["service_name"]].update(env=state.variables, labels=labels)
    cloud.chat_app = None

    _, *arguments = state.outputs["register_command"].split()
    registered = terminal.run(*arguments, "--yes")
    assert registered.status == 0, registered.text
    connection = cloud.chat_app["interactiveFeatureConfig"]["connectionConfig"]
    assert connection["httpEndpointConfig"]["commonUrl"] == state.outputs["url"]
    checked = terminal.run("doctor", "cloud-run")
    assert checked.status == 0, checked.text
    assert "Terraform manages" in terminal.run("deploy", "cloud-run", "--yes").text


def test_the_module_decides_every_setting_that_deploy_does():
    assert set(MANAGED) <= set(re.findall(r"BRIDGE_\w+", (MODULE / "service.tf").read_text()))


def settings(terminal, cloud, state):
    assert state.variables == {k: v for k, v in cloud.variables.items() if k not in DEPLOYS_NOTES}
    assert settings_from(state.variables).url == cloud.variables["BRIDGE_URL"]  # the bridge accepts them


def rights(terminal, cloud, state):
    assert state.bindings == cloud.bindings | cloud.conditional
    assert state.custom_roles == {
        name: set(role["includedPermissions"]) for name, role in cloud.roles.items()
    }


def service(terminal, cloud, state):
    ours = state.one("google_cloud_run_v2_service")
    [template] = ours["template"]
    [container] = template["containers"]
    [resources] = container["resources"]
    theirs = cloud.run[ours["name"]]
    assert has_terraform_label(ours["labels"])
    assert ours["location"] == theirs["region"]
    assert ours["invoker_iam_disabled"] == theirs["no_invoker_iam_check"]
    assert ours["scaling"][0]["min_instance_count"] == int(theirs["min"])
    assert template["scaling"][0]["max_instance_count"] == int(theirs["max_instances"])
    assert template["service_account"] == theirs["service_account"]
    assert template["max_instance_request_concurrency"] == int(theirs["concurrency"])
    assert template["timeout"] == f"{theirs['timeout']}s"
    assert container["image"] == theirs["image"]
    assert resources["limits"] == {"cpu": theirs["cpu"], "memory": theirs["memory"]}
    assert resources["cpu_idle"] != theirs["no_cpu_throttling"]

    sockets = {
        each for volume in template["volumes"] for each in volume["cloud_sql_instance"][0]["instances"]
    }
    assert sockets == theirs["sockets"]
    assert [mount["mount_path"] for mount in container["volume_mounts"]] == ["/cloudsql" for _ in sockets]
    interface = template["vpc_access"][0]["network_interfaces"][0] if template["vpc_access"] else {}
    assert interface.get("network") == theirs.get("network")
    assert interface.get("subnetwork") == theirs.get("subnet")


def queue(terminal, cloud, state):
    queues = state.all("google_cloud_tasks_queue")
    for ours, flags in zip(queues, flags_of(terminal, "tasks queues create"), strict=True):
        [retries] = ours["retry_config"]
        assert ours["name"] in cloud.queues
        assert ours["location"] == flags["location"]
        assert ours["rate_limits"][0]["max_concurrent_dispatches"] == int(flags["max-concurrent-dispatches"])
        assert retries["max_attempts"] == int(flags["max-attempts"])
        assert retries["min_backoff"] == flags["min-backoff"]
        assert retries["max_backoff"] == flags["max-backoff"]


def database(terminal, cloud, state):
    instances = state.all("google_sql_database_instance")
    for ours, flags in zip(instances, flags_of(terminal, "sql instances create"), strict=True):
        [options] = ours["settings"]
        [addresses] = options["ip_configuration"]
        assert ours["region"] == flags["region"]
        assert ours["database_version"] == flags["database-version"]
        assert options["tier"] == flags["tier"]
        assert options["edition"] == flags["edition"].upper()
        assert options["deletion_protection_enabled"] == ("deletion-protection" in flags)
        assert options["backup_configuration"][0]["start_time"] == flags["backup-start-time"]
        assert addresses["ipv4_enabled"] == ("no-assign-ip" not in flags)
        assert addresses["private_network"] == flags.get("network")
        assert state.one("google_sql_user")["name"] in cloud.sql[ours["name"]]["users"]
        assert state.one("google_sql_database")["name"] in cloud.sql[ours["name"]]["databases"]


def secrets(terminal, cloud, state):
    ours = state.all("google_secret_manager_secret")
    assert {secret["secret_id"] for secret in ours} == cloud.secrets.keys() - {"our-database"}
    for secret, flags in zip(ours, flags_of(terminal, "secrets create"), strict=True):
        assert secret["replication"][0]["user_managed"][0]["replicas"][0]["location"] == flags["locations"]


def buckets(terminal, cloud, state):
    ours = {
        bucket["name"]: {
            "project": bucket["project"],
            "location": bucket["location"].lower(),
            "uniform_bucket_level_access": bucket["uniform_bucket_level_access"],
            "public_access_prevention": bucket["public_access_prevention"] == "enforced",
            "rule": [
                {
                    "action": {"type": rule["action"][0]["type"]},
                    "condition": {"age": rule["condition"][0]["age"]},
                }
                for rule in bucket["lifecycle_rule"]
            ],
        }
        for bucket in state.all("google_storage_bucket")
    }
    assert ours == cloud.buckets


def apis(terminal, cloud, state):
    ours = {each["service"].removesuffix(".googleapis.com") for each in state.all("google_project_service")}
    assert ours == cloud.apis - {"orgpolicy"}  # which deploy needs for its own checks


def monitoring(terminal, cloud, state):
    """Every field that deploy sends is in the module's resource too, so none in a data file is ignored."""
    ours = json.dumps(state.resources)
    # Google gives the checks and channels their names, so those differ.
    for check in state.all("google_monitoring_uptime_check_config"):
        [their_check] = of_kind(cloud, "uptimeCheckConfigs")
        ours = ours.replace(check["uptime_check_id"], their_check["name"].rpartition("/")[2])
    ours = json.loads(ours)
    for kind, resource_type in {
        "notificationChannels": "google_monitoring_notification_channel",
        "uptimeCheckConfigs": "google_monitoring_uptime_check_config",
        "alertPolicies": "google_monitoring_alert_policy",
        "metrics": "google_logging_metric",
    }.items():
        resources = [each["values"] for each in ours if each["type"] == resource_type]
        bodies = sorted(of_kind(cloud, kind), key=lambda body: body.get("displayName") or body["name"])
        resources.sort(key=lambda values: values.get("display_name") or values["name"])
        for body, values in zip(bodies, resources, strict=True):
            sent = {k: v for k, v in body.items() if k not in ("name", "userLabels", "notificationChannels")}
            if kind == "metrics":
                output_only = ("type", "description")
                descriptor = {k: v for k, v in body["metricDescriptor"].items() if k not in output_only}
                sent |= {"name": body["name"], "metricDescriptor": descriptor}
            assert same_fields(values, sent) == sent

    channels = {channel["name"] for channel in state.all("google_monitoring_notification_channel")}
    for policy in state.all("google_monitoring_alert_policy"):
        assert set(policy["notification_channels"]) == channels
    dashboards = state.all("google_monitoring_dashboard")
    for dashboard, body in zip(dashboards, of_kind(cloud, "dashboards"), strict=True):
        assert json.loads(dashboard["dashboard_json"]) == {
            k: v for k, v in body.items() if k not in ("name", "labels")
        }


def same_fields(values, body):
    """Return those of a resource's values that a REST body has, in the body's spelling."""
    if isinstance(body, dict):
        [block] = values if isinstance(values, list) else [values]  # the provider wraps a block in a list
        return {key: same_fields(block[snake_case(key)], item) for key, item in body.items()}
    if isinstance(body, list):
        return [same_fields(*pair) for pair in zip(values, body, strict=True)]
    return values


def snake_case(name):
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
