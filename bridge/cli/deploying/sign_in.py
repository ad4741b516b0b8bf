"""Plans the secrets for BRIDGE_IDENTITY=user, in which each person signs in with their Google account.

There are two: the OAuth client's secret, and the key that encrypts people's stored tokens.
"""

import os
from collections.abc import Mapping

from cryptography.fernet import Fernet

from bridge.base.addresses import address
from bridge.cli.deploying.choices import Choices
from bridge.cli.deploying.environment import is_true
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.secret import Ask, Secret, kept_secret
from bridge.cli.deploying.step import DeployStep, Problem
from bridge.identity.oauth import ASSISTANT_SCOPE, CALLBACK, FILES_SCOPE

CLIENT_SECRET = "BRIDGE_OAUTH_CLIENT_SECRET"
TOKEN_KEYS = "BRIDGE_TOKEN_KEYS"
SCOPES = ("openid", ASSISTANT_SCOPE, FILES_SCOPE)


def redirect_uri(url: str, variables: Mapping[str, str]) -> str:
    """Return the address to which Google sends people back after they sign in."""
    return address(url, CALLBACK, under_path=is_true(variables.get("BRIDGE_CALLBACK_UNDER_PATH", "")))


def client_instructions(project: str, url: str, variables: Mapping[str, str]) -> str:
    """Return how to make the OAuth client, which only the console can do."""
    console = "https://console.cloud.google.com/auth"
    later = "none yet. Add the one that deploy prints when it ends."
    return f"""To make the OAuth client:
  1. At {console}/overview?project={project}, set the app up with the audience Internal.
  2. Under Data Access, add the scopes {" ".join(SCOPES)}
  3. At {console}/clients/create?project={project}, choose the type Web application.
     Authorized redirect URI: {redirect_uri(url, variables) if url else later}
  4. Run deploy with --identity user --oauth-client-id CLIENT_ID. It asks for the client's
     secret, or reads {CLIENT_SECRET}."""


def sign_in_secrets(
    project: Project, choices: Choices, url: str, before: Mapping[str, str], ask: Ask | None
) -> tuple[dict[str, Secret], list[DeployStep]]:
    """Return the two secrets, by the name of their setting, and the deploy steps that store them.

    `before` has the deployed service's variables. `ask` prompts for a secret, and is None in a dry run.
    """
    client_id, region = choices.oauth_client_id, choices.region
    if not client_id.endswith(".apps.googleusercontent.com"):
        raise Problem(
            "--identity user needs --oauth-client-id, which ends in .apps.googleusercontent.com.\n"
            + client_instructions(project.id, url, {**before, **choices.other_settings})
        )
    what = "the OAuth client's secret"
    name = f"{NAME}-oauth-client"
    same_client = client_id == before.get("BRIDGE_OAUTH_CLIENT_ID")
    # Keep the deployed client secret, unless the client has changed or this shell supplies a new secret.
    if same_client and before.get(CLIENT_SECRET) and not os.environ.get(CLIENT_SECRET):
        client, steps = kept_secret(project, region, name, before[CLIENT_SECRET], what)
    else:
        client = Secret(project, region, name)
        value = ask(what, CLIENT_SECRET) if ask else ""
        steps = client.steps_to_store(value, what)
    keys, key_steps = kept_secret(
        project, region, f"{NAME}-token-keys", before.get(TOKEN_KEYS, ""), "the token keys"
    )
    if not keys.version and not key_steps:  # no key is stored, or about to be
        key_steps = keys.steps_to_store(Fernet.generate_key().decode(), "a new key for people's tokens")
    return {CLIENT_SECRET: client, TOKEN_KEYS: keys}, steps + key_steps
