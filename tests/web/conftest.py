from types import SimpleNamespace

import pytest

from bridge.base.transport import google_session
from bridge.chat.verification import Verifier
from bridge.sandbox.events import ENDPOINT_URL, Events
from bridge.sandbox.serving.server import PROJECT_NUMBER, Sandbox
from bridge.web.routes import routes


class Webhook:
    """The real routes and verifier, with keys from the sandbox, in front of a handler that only listens."""

    def __init__(self, sandbox, session):
        self.sandbox, self.token = sandbox, sandbox.signer.token
        self.now = 0.0  # the key cache's clock
        self.handled = []
        self.handler = SimpleNamespace(handle=lambda event: self.handled.append(event) or {})
        verifier = Verifier(ENDPOINT_URL, PROJECT_NUMBER, session, lambda: self.now)
        self.client = routes(verifier, self.handler).test_client()

    def post(self, token=None, headers=None, **body):
        authorization = {"Authorization": f"Bearer {token or self.token()}"}
        body = body or {"json": Events().message("Hello")}
        return self.client.post("/", headers=authorization | (headers or {}), **body)


@pytest.fixture
def webhook():
    with Sandbox() as sandbox, google_session(sandbox.url) as session:
        yield Webhook(sandbox, session)
