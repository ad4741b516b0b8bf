"""Settings as people type them."""

import json
import os

import pytest

from bridge.base.errors import SetupError
from bridge.base.runtime import Runtime
from bridge.base.settings import load_settings
from bridge.sandbox.identity.oauth import TokenEndpoint
from bridge.web.preparation import prepare

APP = "projects/demo/locations/us/apps/support"
CLEAN = {
    "APP": APP,
    "PROJECT_NUMBER": "123",
    "URL": "https://bridge.example.com/",
    "ALLOW": "alex@example.com,example.org",
    "APPROVERS": "sam@example.com",
    "EXTERNAL_SPACES": "spaces/AAA",
    "STREAMS": "off",
    "WRITES_PER_SECOND": "2",
    "GOOGLE_ENDPOINT": "http://127.0.0.1:9",
}


@pytest.fixture
def load(monkeypatch):
    for name in list(os.environ):
        if name.upper().startswith(("BRIDGE_", "GOOGLE_")):
            monkeypatch.delenv(name)

    def load(**changes):
        for name, value in (CLEAN | changes).items():
            monkeypatch.setenv(f"BRIDGE_{name}", value)
        return load_settings()

    return load


@pytest.fixture
def problems(load, monkeypatch, tmp_path):
    """What a bridge says as it fails to start, given a throwaway key file and a folder for its database."""
    key = tmp_path / "key.json"
    key.write_text(json.dumps(TokenEndpoint(CLEAN["GOOGLE_ENDPOINT"], float).service_account()))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(key))
    monkeypatch.chdir(tmp_path)
    load()

    def problems(**changes):
        for name, value in changes.items():
            monkeypatch.setenv(f"BRIDGE_{name}", value)
        with pytest.raises(SystemExit) as stopped:
            prepare(Runtime())
        return str(stopped.value)

    return problems


@pytest.mark.parametrize(
    "form",
    [
        '"{}"',
        "'{}'",
        "  {} ",
        "{}\r",
        "{}\r\n",
        "\ufeff{}",
        "\u201c{}\u201d",
        "{}\xa0",
    ],
)
def test_quotes_spaces_and_line_ends_around_a_value_mean_nothing(load, form):
    assert load() == load(**{name: form.format(value) for name, value in CLEAN.items()})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("APP", f"https://ces.cloud.google.com/{APP}"),
        ("APP", f"https://ces.cloud.google.com/{APP}/agents/1?panel=list&id=2#top"),
        ("APP", f"ces.cloud.google.com/{APP}/"),
        ("APP", f"/{APP},"),
        ("ALLOW", "Alex@Example.com, EXAMPLE.org"),
        ("ALLOW", "alex@example.com;@example.org;"),
        ("ALLOW", "alex@example.com\r\n*@example.org\r\n"),
        ("ALLOW", '["alex@example.com", "example.org"]'),
        ("EXTERNAL_SPACES", "AAA"),
        ("EXTERNAL_SPACES", "https://chat.google.com/room/AAA?cls=7"),
        ("STREAMS", "OFF"),
        ("WRITES_PER_SECOND", "2.0"),
    ],
)
def test_other_spellings_mean_the_same(load, name, value):
    assert load() == load(**{name: value})


def test_the_first_of_several_apps_comes_first(load):
    assert load(APP=f"{APP}2, {APP}").app == (f"{APP}2", APP)


def test_an_empty_optional_setting_is_unset(load):
    settings = load(APPROVERS="", EXTERNAL_SPACES='""', STREAMS=" ", WRITES_PER_SECOND="")
    assert (settings.streams, settings.writes_per_second, settings.external_spaces) == ("auto", 1, set())
    assert "sam@example.com" not in settings.approvers


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "") for name in ("APP", "PROJECT_NUMBER", "URL", "ALLOW")),
        ("APP", "support"),
        ("APP", "projects/demo/apps/support"),
        ("PROJECT_NUMBER", "my-project"),
        ("PROJECT_NUMBER", "1.23457E+11"),
        ("URL", "bridge.example.com"),
        ("URL", "http://bridge.example.com"),
        ("URL", "https://[bridge"),
        ("ALLOW", "*"),
        ("ALLOW", ","),
        ("ALLOW", "alex"),
        ("ALLOW", "*.example.com"),
        ("EXTERNAL_SPACES", "*"),
        ("STREAMS", "sometimes"),
        ("WRITES_PER_SECOND", "0"),
        ("WRITES_PER_SECOND", "0,5"),
        ("WRITES_PER_SECOND", "nan"),
        ("DATABASE_URL", "bridge.db"),
        ("DATABASE_URL", "sqlite:///:memory:"),
        ("GOOGLE_ENDPOINT", "https://example.com"),
        ("GOOGLE_ENDPOINT", "http://127.0.0.1@example.com"),
        ("GOOGLE_ENDPOINT", "http://localhost.example.com"),
    ],
)
def test_a_wrong_value_is_refused_by_name(load, name, value):
    with pytest.raises(SetupError) as error:
        load(**{name: value})
    [problem] = error.value.problems
    assert problem.startswith(f"BRIDGE_{name}")


@pytest.mark.parametrize("value", ["Spaces/AAA", "space/AAA"])
def test_a_space_with_a_mistyped_prefix_is_understood_or_refused(load, value):
    try:
        spaces = load(EXTERNAL_SPACES=value).external_spaces
    except SetupError:
        spaces = {"spaces/AAA"}
    assert spaces == {"spaces/AAA"}


def test_a_misspelt_name_gets_a_suggestion_and_a_strangers_is_left_alone(load):
    with pytest.raises(SetupError) as error:
        load(APROVERS="sam@example.com", SERVICE_HOST="10.0.0.1")
    assert error.value.problems == ("BRIDGE_APROVERS is not a setting. Did you mean BRIDGE_APPROVERS?",)


def test_a_databases_password_is_not_quoted_back(problems):
    said = problems(DATABASE_URL="mysql://bridge:hunter2@127.0.0.1/bridge")
    assert "BRIDGE_DATABASE_URL" in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    "path",
    [
        "missing/bridge.db",
        ".",
        "key.json",
        "bridge.db?timeout=soon",
    ],
)
def test_a_database_that_cannot_be_opened_is_named(problems, path):
    assert "BRIDGE_DATABASE_URL" in problems(DATABASE_URL=f"sqlite:///{path}")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"{}",
        b"[]",
        b'{"type": "service_account"}',
        "{}".encode("utf-16"),
    ],
    ids=repr,
)
def test_a_key_file_that_cannot_be_used_is_named(problems, tmp_path, content):
    (tmp_path / "key.json").write_bytes(content)
    assert "GOOGLE_APPLICATION_CREDENTIALS" in problems()


def test_mistakes_in_the_settings_the_key_file_and_the_database_are_listed_at_once(problems, tmp_path):
    (tmp_path / "key.json").write_text("{}")
    said = problems(ALLOW="alex", DATABASE_URL="sqlite:///missing/bridge.db")
    names = ("BRIDGE_ALLOW", "GOOGLE_APPLICATION_CREDENTIALS", "BRIDGE_DATABASE_URL")
    assert [name for name in names if name not in said] == []


@pytest.mark.parametrize(
    "typed",
    [
        "support=read-only",
        '\ufeff"Support = Read-Only"\r\n',
        "'support'='read only';",
        "support=READ_ONLY, support=readonly",
        f"{APP}=read-only",
        f"https://ces.cloud.google.com/{APP}?panel=agents=read-only",
    ],
)
def test_a_rule_as_people_type_it(load, typed):
    assert load(RULES=typed).rules == {APP: "read-only"}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"RULES": "Help Desk=read-only"}, "BRIDGE_RULES: 'Help' is not APP=RULE"),
        (
            {"RULES": "shop=read-only"},
            "'shop' is not an app in BRIDGE_APP. Give the id of one, not its title: support",
        ),
        ({"RULES": "support=two-people"}, "one of approver, second-person, read-only"),
        ({"RULES": "support=approver,support=read-only"}, "has two rules"),
        ({"RULES": "support=read-only", "APP": f"{APP},{APP.replace('demo', 'live')}"}, "several apps"),
        ({"RULES": "support=approver"}, "who is also in BRIDGE_ALLOW"),
        ({"RULES": "support=second-person", "APPROVERS": ""}, "needs someone in BRIDGE_APPROVERS"),
        ({"RULES": "support=second-person", "ALLOW": "sam@example.com"}, "at least two people"),
        ({"TRY": "true"}, "BRIDGE_TRY: 'true' is not an app"),
        ({"RELEASE": "true"}, "BRIDGE_RELEASE: 'true' is not an app"),
        ({"RELEASE": "support", "RULES": "support=read-only"}, "is read-only in BRIDGE_RULES"),
    ],
)
def test_a_rule_that_cannot_work_stops_the_start(problems, changes, words):
    assert words in problems(**changes)


@pytest.mark.parametrize(
    ("typed", "apps"), [(' "Support" ', {APP}), (APP, {APP}), ("", set()), ("None", set())]
)
def test_the_apps_that_may_be_tried_or_released(load, typed, apps):
    assert load(TRY=typed).triable == apps
    assert load(RELEASE=typed).release == apps
