"""Minimal clients of the two fakes, on a clock that the test moves."""

from bridge.sandbox.assistant import AssistantSwitches, FakeAssistant
from bridge.sandbox.base.wire import Request
from bridge.sandbox.chat import ChatSwitches, FakeChat
from bridge.sandbox.chat.envelope import Envelope
from bridge.sandbox.events import SPACE, Events
from bridge.sandbox.identity.oauth import ACCOUNT
from bridge.sandbox.identity.sign_in import CLIENT_ID
from bridge.sandbox.tasks import QUEUE

MARKDOWN = {"markupSyntax": "MARKUP_SYNTAX_MARKDOWN"}
SOURCE = {"title": "Shipping", "uri": "https://example.com/shipping"}
CITATION = {"id": "c1", "citedSources": [SOURCE]}
CITED = '<chat-citation data-id="c1">today</chat-citation>'
SESSION = "projects/p/locations/us/apps/a/assistantSessions/s1"
CAPABLE = {"clientCapabilities": ["CONFIRMATION_CARDS", "CLIENT_MANAGED_LRO"]}
CALLBACK = "https://bridge.example.com/callback"
CES_SCOPE = "https://www.googleapis.com/auth/ces"
VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"  # RFC 7636 gives it, and its challenge


def card(*sections, card_id="a"):
    sections = sections or ([{"textParagraph": {"text": "Hello"}}],)
    return {"cardId": card_id, "card": {"sections": [{"widgets": widgets} for widgets in sections]}}


def buttons(label="Stop", function="https://bridge.example.com/"):
    action = {"function": function, "parameters": [{"key": "turn", "value": "7"}]}
    return {"buttonList": {"buttons": [{"text": label, "onClick": {"action": action}}]}}


def error(reply):
    return reply.status, reply.body["error"]["status"]


def refused(reply, words):
    return reply.status == 400 and words in reply.body["error"]["message"]


class Chat:
    """Has heard one mention. Waits a second before each call, unless told otherwise."""

    def __init__(self, space=SPACE, event_format="addon", **switches):
        self.now = 1000.0
        self.fake = FakeChat(lambda: self.now, ChatSwitches(**switches))
        self.events = Events(event_format, lambda: self.now)
        self.space = space["name"]
        self.event = self.events.message("Hello", space=space)
        self.anchor = self.hear(self.event)
        self.thread = Envelope.of(self.event).thread
        self.name = self.token = ""

    def hear(self, event):
        self.fake.hear(event)
        return Envelope.of(event).message.get("name")

    def call(self, verb, path, body=None, wait=1.0, **query):
        self.now += wait
        reply = self.fake.handle(Request(verb, f"/v1/{path}", query, {}, body))
        if reply.status == 200 and "nextChunkToken" in reply.body:
            self.name, self.token = reply.body["name"], reply.body["nextChunkToken"]
        return reply

    def open(self, *chunks, wait=1.0, **fields):
        body = {"referencedMessage": self.anchor, "progressText": "Thinking", **MARKDOWN, **fields}
        return self.call("POST", f"{self.space}/streamMessages", body | _chunks(chunks), wait)

    def append(self, *chunks, wait=1.0, **fields):
        body = {"chunkToken": self.token, **_chunks(chunks), **fields}
        return self.call("POST", f"{self.name}:appendStreamMessageContent", body, wait)

    def patch(self, mask, *chunks, **fields):
        body = {"nextChunkToken": self.token, **_chunks(chunks), **fields}
        return self.call("PATCH", self.name, body, updateMask=mask)

    def commit(self, *chunks, **fields):
        return self.call(
            "POST", f"{self.name}:commit", {"chunkToken": self.token, **_chunks(chunks), **fields}
        )

    def post(self, text="Hi", query=None, wait=1.0, **fields):
        body = {"text": text, **MARKDOWN, **fields}
        return self.call("POST", f"{self.space}/messages", body, wait, **query or {})

    def edit(self, mask, **fields):
        return self.call("PATCH", self.last.name, fields, updateMask=mask)

    @property
    def stream(self):
        return self.fake.streams[-1]

    @property
    def last(self):
        return self.fake.app_messages()[-1]

    @property
    def cause(self):
        return self.fake.calls[-1].cause


def _chunks(chunks):
    return (
        {"streamContentChunks": [{"text": c} if isinstance(c, str) else c for c in chunks]} if chunks else {}
    )


class Assistant:
    def __init__(self, *scripts, **switches):
        self.now = 1000.0
        self.fake = FakeAssistant(lambda: self.now, AssistantSwitches(**switches))
        self.fake.queue(*scripts)

    def send(self, session=SESSION, headers=None, **body):
        return self.fake.handle(
            Request("POST", f"/v1beta/{session}:streamChatAiAssistant", {}, headers or {}, body)
        )

    def ask(self, **fields):
        return self.send(message="Hello", **fields)

    def attach(self, cursor=0):
        return self.send(attachOnly=True, **{"resumeFromSequenceNumber": str(cursor)} if cursor else {})

    def cancel(self, **body):
        return self.fake.handle(Request("POST", f"/v1beta/{SESSION}:cancelAssistantTurn", body=body))

    def call(self, verb, name, body=None, **query):
        return self.fake.handle(Request(verb, f"/v1beta/{name}", query, {}, body))

    def get(self):
        return self.call("GET", SESSION)

    def read(self, stream):
        """Moves the clock along until nothing more will come."""
        events = stream.poll()
        while stream.next_due is not None:
            self.now = stream.next_due
            events += stream.poll()
        return events

    @property
    def turn(self):
        return self.fake.turns[-1]


def kinds(events):
    return [key for event in events for key in event if key not in _ENVELOPE]


def text_of(events):
    return "".join(event.get("textChunk", "") for event in events)


_ENVELOPE = {"sequenceNumber", "eventId", "eventTime", "turnInProgress"}


def create_task(fake, http=None, queue=QUEUE, headers=None, **fields):
    target = {"url": "https://bridge.example.com/work", "oidcToken": {"serviceAccountEmail": ACCOUNT}}
    body = {"task": {"httpRequest": target | (http or {}), **fields}}
    return fake.handle(Request("POST", f"/v2/{queue}/tasks", {}, headers or {}, body))


def authorization(**changes):
    query = {
        "client_id": CLIENT_ID,
        "redirect_uri": CALLBACK,
        "response_type": "code",
        "scope": f"openid email {CES_SCOPE}",
        "state": "s1",
        "code_challenge": "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM",
        "code_challenge_method": "S256",
        "access_type": "offline",
    }
    return {key: value for key, value in (query | changes).items() if value}


APP = "projects/p/locations/us/apps/a"
AGENT, TOOL = f"{APP}/agents/desk", f"{APP}/tools/find"


class Studio(Assistant):
    """An app with one agent and its tool, and the assistant that can change it."""

    def __init__(self, *scripts, **switches):
        super().__init__(*scripts)
        self.studio = self.fake.studio
        self.studio.project_numbers["p"] = "42"
        for name, value in switches.items():
            getattr(self.studio.switches, name)
            setattr(self.studio.switches, name, value)
        self.studio.seed(
            {"name": AGENT, "displayName": "Desk", "instruction": "Old", "tools": [TOOL]},
            {"name": TOOL, "pythonFunction": {"name": "find_order", "pythonCode": "..."}},
        )

    def call(self, verb, name, body=None, **query):
        request = Request(verb, f"/v1beta/{name}", query, {}, body)
        return (self.studio if self.studio.serves(request) else self.fake).handle(request)

    def patch(self, target, mask, **body):
        return self.call("PATCH", target, body, updateMask=mask)

    def listed(self, collection="changelogs", **query):
        reply = self.call("GET", f"{APP}/{collection}", **query).body
        token = reply.get("nextPageToken")
        rest = self.listed(collection, **query | {"pageToken": token}) if token else []
        return reply.get(collection, []) + rest

    @property
    def instruction(self):
        return self.studio.resource(AGENT).get("instruction")
