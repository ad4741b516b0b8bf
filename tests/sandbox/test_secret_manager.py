import pytest

from bridge.sandbox.base.wire import Request
from bridge.sandbox.cloud.secret_manager import FakeSecrets

SECRETS = "projects/sandbox-project/secrets"


def access(name):
    fake = FakeSecrets(lambda: 0.0)
    for secret, value in (("url", "123456789"), ("url", "new"), ("locked", "x")):
        fake.add(secret, value)
    fake.forbidden.add("locked")
    return fake.handle(Request("GET", f"/v1/{name}:access"))


def test_a_version_is_read_by_number_or_as_the_latest():
    assert access(f"{SECRETS}/url/versions/1").body["payload"] == {
        "data": "MTIzNDU2Nzg5",
        "dataCrc32c": str(0xE3069283),
    }
    assert access(f"{SECRETS}/url/versions/latest").body["name"].endswith("/versions/2")


@pytest.mark.parametrize(
    ("name", "status"),
    [
        (f"{SECRETS}/url/versions/3", 404),
        (f"{SECRETS}/other/versions/latest", 404),
        (f"{SECRETS}/url/versions/-1", 400),
        (f"{SECRETS}/locked/versions/1", 403),
        ("projects/other/secrets/url/versions/1", 403),
    ],
)
def test_a_missing_malformed_or_forbidden_version_is_refused(name, status):
    assert access(name).status == status
