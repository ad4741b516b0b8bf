"""The forms in which Google refuses a call, and what each says about the outcome."""

import json
from types import SimpleNamespace

import pytest
import requests
import responses

from bridge.assistant.client import Assistant
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.transport import HttpTransport, google_session

ENDPOINT = "http://127.0.0.1:9"
SESSION = "projects/demo/locations/us/apps/support/assistantSessions/a"
DENIED = {"error": {"code": 403, "message": "No access.", "status": "PERMISSION_DENIED"}}


def failure(message="Hello", **reply):
    """Asks once, and returns the error with the number of requests that were made."""
    tokens = SimpleNamespace(get=lambda other_than=None: "token")
    assistant = Assistant(HttpTransport(google_session(ENDPOINT), tokens.get))
    with responses.RequestsMock() as google:
        google.post(f"{ENDPOINT}/v1beta/{SESSION}:streamChatAiAssistant", **reply)
        with pytest.raises(GoogleError) as caught:
            assistant.ask(SESSION, {"message": message}, Log())
        return caught.value, len(google.calls)


@pytest.mark.parametrize("body", [DENIED, [DENIED]], ids=["object", "in a list"])
def test_an_error_body_is_read(body):
    error, _ = failure(status=403, json=body)
    assert error.for_log() == {"code": 403, "status": "PERMISSION_DENIED", "reason": "No access."}


@pytest.mark.parametrize("body", ["<html>Bad gateway", "", "[]", "null", '{"error": "invalid"}'])
def test_any_other_body_keeps_the_status(body):
    assert failure(status=502, body=body)[0].code == 502


@pytest.mark.parametrize(
    ("status", "certain"), [(400, True), (429, True), (501, True), (500, False), (503, False), (504, False)]
)
def test_only_a_refusal_is_certain_and_the_transport_never_resends(status, certain):
    error, attempts = failure(status=status)
    assert (error.certain, attempts) == (certain, 1)


@pytest.mark.parametrize("cause", [requests.ReadTimeout(), requests.ConnectionError("reset")])
def test_a_missing_reply_is_not_certain(cause):
    error, attempts = failure(body=cause)
    assert error.certain is False
    assert attempts == 1


def test_a_401_is_tried_once_more():
    error, attempts = failure(status=401)
    assert (error.code, attempts) == (401, 2)


@pytest.mark.parametrize(
    "quote",
    [
        str,
        json.dumps,
    ],
)
def test_an_error_that_quotes_the_message_does_not_carry_it_to_the_log(quote):
    message = "my password:\nhunter2"
    error, _ = failure(message, status=400, json={"error": {"message": f"Invalid value {quote(message)}"}})
    assert "Invalid value" in error.reason
    assert "hunter2" not in repr(error.for_log()) + str(error)
