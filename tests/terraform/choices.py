"""Sets of choices, each as the options of `chat-bridge deploy` and as the module's variables."""

from dataclasses import dataclass, field

from tests.deploy.cloud import APP, NUMBER, OPERATOR, OTHER_PROJECT, PRIVATE_ADDRESS, PROJECT

IMAGE = "images.example.com/chat-bridge:1"
TEST_APP = f"{APP}-test"
OTHER_APP = f"projects/{OTHER_PROJECT}/locations/eu/apps/sales"
NETWORK = f"projects/{OTHER_PROJECT}/global/networks/main"
SUBNET = f"projects/{OTHER_PROJECT}/regions/us-east1/subnetworks/run"
CLIENT_ID = "1.apps.googleusercontent.com"
GIVEN_URL_VERSION = f"projects/{PROJECT}/secrets/our-database/versions/1"
GIVEN_INSTANCE = f"{PROJECT}:us-central1:ours"
ALL_ROLES = [
    *("viewer", "agentEditor", "toolsEditor", "guardrailsEditor", "evalsEditor", "appEditor"),
    *("deploymentEditor", "securitySettingsEditor", "client", "admin"),
]
SECRETS = {
    "database_password": "a-password-for-tests",
    "oauth_client_secret": "a-client-secret-for-tests",
    "token_keys": "k" * 43 + "=",
}

# What Google would compute. The mock provider makes up everything else.
MOCK = f"""
mock_provider "google" {{
  mock_data "google_project" {{
    defaults = {{ number = "{NUMBER}" }}
  }}
  mock_resource "google_service_account" {{
    defaults = {{
      email = "chat-bridge@{PROJECT}.iam.gserviceaccount.com"
      name  = "projects/{PROJECT}/serviceAccounts/chat-bridge@{PROJECT}.iam.gserviceaccount.com"
    }}
  }}
  mock_resource "google_secret_manager_secret_version" {{
    defaults = {{ version = "1" }}
  }}
  mock_resource "google_sql_database_instance" {{
    defaults = {{ private_ip_address = "{PRIVATE_ADDRESS}" }}
  }}
}}
"""


@dataclass
class Choice:
    given_options: list = field(default_factory=list)
    given_variables: dict = field(default_factory=dict)

    @property
    def options(self):
        apps = [f"--app={app}" for app in self.variables["apps"]]
        return [*apps, f"--image={IMAGE}", *self.given_options]

    @property
    def variables(self):
        """deploy lets whoever runs it ask, and act as the bridge. The module must be told who that is."""
        operator = {"allow": [OPERATOR], "operators": [f"user:{OPERATOR}"]}
        required = {"project_id": PROJECT, "image": IMAGE, "apps": [APP]}
        return required | operator | SECRETS | self.given_variables


CHOICES = {
    "defaults": Choice(),
    "a_team": Choice(
        [
            "--allow=Example.com,group:team@example.org",
            "--approvers=Kim@example.com",
            "--role=toolsEditor,roles/ces.agentEditor",
            "--rule=support=read-only,support-test=second-person,sales=approver",
            "--try=support,sales",
            f"--release={TEST_APP}",
            "--read-threads",
            "--feature=examples.oncall",
            "--max-instances=4",
            "--service=helper",
            "--set=BRIDGE_STREAMS=off",
            "--alerts=Ops@example.com,sre@example.com",
        ],
        {
            "apps": [f"https://ces.cloud.google.com/{TEST_APP}/agents/a?tab=1", APP, OTHER_APP],
            "allow": ["Example.com", "group:team@example.org"],
            "approvers": ["Kim@example.com"],
            "roles": ["toolsEditor", "roles/ces.agentEditor"],
            "rules": {"support": "read-only", "support-test": "second-person", "sales": "approver"},
            "try_apps": ["support", "sales"],
            "release_apps": [TEST_APP],
            "read_threads": True,
            "features": ["examples.oncall"],
            "max_instances": 4,
            "service_name": "helper",
            "settings": {"BRIDGE_STREAMS": "off"},
            "alerts": ["Ops@example.com", "sre@example.com"],
        },
    ),
    "every_role_on_a_shared_network": Choice(
        [
            f"--role={','.join(ALL_ROLES)}",
            "--region=us-east1",
            "--network=main",
            f"--subnet={SUBNET}",
            "--max-instances=8",
        ],
        {
            "roles": ALL_ROLES,
            "region": "us-east1",
            "network": {"name": "main", "subnet": SUBNET},
            "max_instances": 8,
        },
    ),
    "conversations_always_on_in_europe": Choice(
        ["--role=client", "--conversations", "--always-on", "--bucket=uploads"],
        {
            "apps": [OTHER_APP],
            "roles": ["client"],
            "conversations": True,
            "always_on": True,
            "bucket": "uploads",
        },
    ),
    "sign_in_with_our_own_database": Choice(
        [
            "--identity=user",
            f"--oauth-client-id={CLIENT_ID}",
            "--try=support",
            f"--database-url={GIVEN_URL_VERSION}",
        ],
        {
            "identity": "user",
            "oauth_client_id": CLIENT_ID,
            "try_apps": ["support"],
            "existing_database": {"url_secret_version": GIVEN_URL_VERSION, "sql_instances": [GIVEN_INSTANCE]},
        },
    ),
}
