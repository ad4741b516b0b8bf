"""Resolves settings that name a Secret Manager version in place of their value.

App Engine has no other way to give a service a secret.
"""

import base64

from bridge.base.errors import GoogleError, SetupError
from bridge.base.settings import SECRET_FIELDS, SECRET_VERSION, Settings, load_settings
from bridge.base.transport import Call, Transport


def with_secrets(settings: Settings, transport: Transport) -> Settings:
    """Return the settings with each named secret replaced by its value, or raise SetupError."""
    values, problems = {}, []
    for field in SECRET_FIELDS:
        name = getattr(settings, field)
        if SECRET_VERSION.fullmatch(name):
            try:
                reply = transport.call(Call("GET", f"https://secretmanager.googleapis.com/v1/{name}:access"))
                values[field] = base64.b64decode(reply["payload"]["data"]).decode()
            except GoogleError as error:
                problems.append(
                    f"BRIDGE_{field.upper()}: can't read {name} ({error}). "
                    "The service account needs roles/secretmanager.secretAccessor on that secret."
                )
    if problems:
        raise SetupError(*problems)
    return load_settings(**values) if values else settings
