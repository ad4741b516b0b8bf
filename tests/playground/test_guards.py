"""Only the playground's own page drives it."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bridge.sandbox.identity.sign_in import CLIENT_ID, CLIENT_SECRET
from bridge.sandbox.testbed.process import loopback_session

pytestmark = pytest.mark.xdist_group("playground")

OWN = {"X-Playground": "key="}


@pytest.fixture
def post(demo):
    """Whatever is posted, no event may reach the bridge."""
    delivered = len(demo.harness.deliveries)
    with loopback_session() as http:
        yield lambda path, headers=OWN, **body: http.post(f"{demo.url}api/{path}", headers=headers, **body)
    assert len(demo.harness.deliveries) == delivered


@pytest.fixture
def other_site():
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<p>Another site")

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.parametrize(
    "headers",
    [
        {},
        OWN | {"Origin": "https://other.example"},
        OWN | {"Origin": "null"},
        OWN | {"Host": "other.example"},
    ],
    ids=["a plain form", "another origin", "a sandboxed frame", "another name for this address"],
)
def test_a_request_that_is_not_the_pages_is_refused(post, headers):
    assert post("send", headers, data={"text": "Hello"}).status_code == 403


def test_another_page_can_neither_send_nor_read_nor_frame(tab, demo, other_site):
    delivered = len(demo.harness.deliveries)
    tab.goto(other_site)
    attempts = """async (url) => {
        const post = { method: "POST", body: new URLSearchParams({ text: "Hello" }) };
        const outcomes = await Promise.allSettled([
            fetch(`${url}api/send`, { ...post, mode: "no-cors" }),
            fetch(`${url}api/send`, { ...post, headers: { "X-Playground": "key=" } }),
            fetch(`${url}api/state`),
        ]);
        const frame = Object.assign(document.createElement("iframe"), { src: url });
        await new Promise((loaded) => (document.body.appendChild(frame).onload = loaded));
        return outcomes.map((each) => each.status);
    }"""
    assert tab.evaluate(attempts, demo.url) == ["rejected"] * 3
    assert tab.frames[1].locator("#composer").count() == 0
    assert len(demo.harness.deliveries) == delivered


def test_the_sandboxs_published_secret_gets_no_token(demo):
    form = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "grant_type": "authorization_code"}
    with loopback_session() as http:
        assert http.post(f"{demo.harness.sandbox.url}/token", form).json()["error"] == "invalid_client"


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("send", {"data": {"text": "Hi", "thread": "spaces/Team/threads/None"}}, 409, "not in this space"),
        ("send", {"files": {"text": (None, "x" * 600_000)}}, 413, "500 kB of text"),
        ("send?person=kim", {"data": {"text": "Hi"}}, 404, "knows no 'kim'"),
        ("click", {"json": {"message": "gone", "label": "Approve"}}, 404, "Reload the page"),
        ("switch", {"json": {"name": "classic"}}, 400, "required"),
        (
            "sign-in",
            {"json": {"url": "https://other.example/", "consent": "given"}},
            409,
            "neither the bridge",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_request_gets_its_cause(post, path, body, status, cause):
    response = post(path, **body)
    assert response.status_code == status
    assert cause in response.json()["error"]
