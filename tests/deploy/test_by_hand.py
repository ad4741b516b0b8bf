"""The steps in deploy/README.md, run by a shell whose gcloud only prints its arguments."""

import re
import subprocess
import sys
from pathlib import Path

from bridge.cli.deploying.roles import SESSIONS_ROLE
from tests.deploy.cloud import NUMBER, OPERATOR, PROJECT

ROOT = Path(__file__).resolve().parents[2]
STAND_INS = f"""
set -eu
gcloud() {{ if [ "$2" = describe ]; then echo {NUMBER}; else echo "$*"; fi; }}
python3() {{ "{sys.executable}" "$@"; }}
chat-bridge() {{ :; }}
"""


def documented_commands():
    steps = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "deploy/README.md").read_text(), re.DOTALL))
    script = STAND_INS + steps.replace("my-project", PROJECT).replace("alex@example.com", OPERATOR)
    shell = subprocess.run(
        ["/bin/bash", "-c", script], input="password\n", cwd=ROOT, capture_output=True, text=True
    )
    assert shell.returncode == 0, shell.stderr
    return shell.stdout.splitlines()


def test_they_grant_exactly_what_deploy_grants(terminal):
    cloud = terminal.cloud
    cloud.unsupported |= SESSIONS_ROLE.optional_permissions
    terminal.first_deploy("app-engine")
    deploys_bindings = set(cloud.bindings)
    deploys_roles = {name: set(role["includedPermissions"]) for name, role in cloud.roles.items()}

    cloud.bindings.clear()
    roles = {}
    for command in documented_commands():
        if "add-iam-policy-binding" in command:
            terminal.mend(f"gcloud {command}")
        elif created := re.fullmatch(r"iam roles create (\w+) .*--permissions=(\S+)", command):
            roles[f"projects/{PROJECT}/roles/{created[1]}"] = set(created[2].split(","))
    assert cloud.bindings == deploys_bindings
    assert roles == deploys_roles
