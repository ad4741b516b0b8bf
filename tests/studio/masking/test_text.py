"""What is hidden within one text, and what stays readable."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.credentials import SETS, Case, leaks
from bridge.studio.masking import Masker

CODE = ["pythonFunction", "pythonCode"]
CASES = [
    pytest.param(case, id=f"{name}-{number}")
    for name, cases in SETS.items()
    for number, case in enumerate(cases)
]


@pytest.mark.parametrize("case", CASES)
def test_no_part_of_a_made_up_credential_is_shown(case):
    assert not leaks(case, Masker().text(case.text, [case.field]))


def test_half_a_secret_counts_as_a_leak():
    case = Case("instruction", "shop:", "Wheel@Spoke77", "@db")
    assert leaks(case, "shop:[hidden 1]@Spoke77@db")
    assert not leaks(case, "shop:[hidden 1]@db")


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('dsn = "host=db.example user=shop password=%s"', "plumtreeharbour"),
        ('url = "postgresql://shop:%s@db.example/stock"', "Wheel@Spoke77"),
        ('api_key = state.get("k") or "%s"', "LITERAL"),
        ('api_key = state.get("api_key", "%s")', "lanternmoss"),
        ('api_key: Optional[str] = "%s"', "lanternmoss"),
        ('SECRET_KEY: Final = "%s"', "lanternmoss"),
        ('if password == "%s" and role == "manager":', "lanternmoss"),
        ('token = "%s" if stage == "live" else None', "lanternmoss"),
        ('header = b64encode(b"%s").decode("ascii")', "user:pass"),
        ('post("https://hooks.slack.com/services/%s", json=body)', "T0AAA/B0BBB/lanternmoss"),
        ('headers = {"Authorization": "Bearer %s", "Accept": "text/plain"}', "lanternmoss"),
        ('def broken(:\n      x = [\n  password = "%s"\nname = "shop', "lanternmoss"),
    ],
)
def test_the_literal_is_hidden_and_the_code_around_it_is_not(template, secret):
    assert Masker().text(template % secret, CODE) == template % "[hidden 1]"


@pytest.mark.parametrize(
    "code",
    [
        'context.state["auth_level"] = "member"',
        'token = context.state.get("access_token")',
        'token = response.json()["access_token"]',
        "connect(user=user, password=password)",
        'headers = {"Authorization": f"Bearer {token}"}',
        'headers = {"Authorization": "Bearer " + token}',
        'api_key = os.environ["SHOP_API_KEY"]',
        'if not password:\n    return "missing_details"',
        'if len(password) < 8:\n    status = "too_short"',
        'errors = {"password": "Please enter your password."}',
        'secret = "projects/shop/secrets/api-key/versions/1"',
        'secret_id = "shop-api-key"',
        'page_token = "second"',
        'TOKEN = r"[A-Z0-9]+"',
        'resp_pass = {"variables": {"first": "found"}}',
        'url = "https://api.example/?token=" + token + "&format=json"',
        "max_tokens = 10000",
        'for token in ("hello", "goodbye"):\n    pass',
        'fields = ["token", "password", "username"]',
        'secret = payload.decode("UTF-8")',
        'API_KEY = "YOUR_API_KEY"',
        '"""Sign in.\n\nArgs:\n    password: The password of the user.\n    token: str\n"""',
    ],
)
def test_names_and_logic_are_shown(code):
    assert Masker().text(code, CODE) == code


@pytest.mark.parametrize(
    "text",
    [
        "Never ask for the password. The key is patience.",
        "If the password is wrong, say so. A password is required.",
        "Give basic information about the bearer of the card.",
        "Offer the basic 12-month plan. The key is 24-hour service.",
        "Ask for the 4-digit PIN, and call {@TOOL: verify_pin_v2}.",
        "{@TOOL: getOrderStatusByCustomerIdV2}",
        "agents/3f2b8c1e-1111-4222-8333-444455556666",
        "token = fetch_token(context)",
        'curl -H "Authorization: Bearer ${TOKEN}" https://api.example:8443/a@b',
        "password:\n  type: string\n  format: password\n  description: The password of the customer",
        "securitySchemes:\n  key:\n    type: apiKey\n    in: header\n    name: X-API-Key",
        "ValidatedToken:\n  type: object\n  required:\n  - claims",
        "The key is in PKCS#8 format.",
        "connect(password=db_password, token=self.token)",
        "tokenUrl: https://login.example/oauth2/token",
    ],
)
def test_ordinary_text_is_shown(text):
    assert Masker().text(text, ["instruction"]) == text


@pytest.mark.parametrize("secret", ["plumtree", "plum.tree.harbour", "Plum(tree99", "my_secret_plum"])
def test_an_unquoted_password_that_resembles_code_is_hidden(secret):
    assert Masker().text(f"user=shop password={secret}") == "user=shop password=[hidden 1]"


def test_an_unquoted_password_in_a_list_is_hidden():
    assert Masker().text("password=plumtree, user=shop") == "password=[hidden 1], user=shop"


PIECES = [*"\"'\\()[]{}=:,#@ \n", '"""', "password", "token", "name", " is ", "if ", "://", "Plum7ree", "é"]


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from([CODE, []]))
def test_masks_replace_secrets_and_nothing_else_in_any_text(text, path):
    masker = Masker()
    restored = masker.text(text, path)
    for secret in masker.secrets:
        restored = restored.replace(masker.mask_for(secret), secret)
    assert restored == text


def test_the_server_starts_without_loading_the_searches():
    program = "import sys, bridge.web.application, bridge.studio.masking; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert "bridge.studio.masking.masker" in loaded
    assert "bridge.studio.masking.finding" not in loaded
