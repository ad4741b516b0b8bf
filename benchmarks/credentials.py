"""Made-up credentials in the forms that real code uses. The sets are model-labelled.

Each case marks its secret «like this». Tokens with a vendor's prefix are put together when the module loads,
so that no secret scanner takes this file for a leak.
"""

import random
import string
from dataclasses import dataclass

_PART = 4  # this many characters of a secret in a row count as a leak
_random = random.Random(0)


@dataclass(frozen=True)
class Case:
    """One made-up secret, with the text around it and the field that it is in."""

    field: str
    before: str
    secret: str
    after: str

    @property
    def text(self) -> str:
        """The text as it would be written, with the secret in it."""
        return self.before + self.secret + self.after


def leaks(case: Case, masked: str) -> bool:
    """Return whether the masked text shows a part of the secret that the text around it doesn't explain."""
    around = f"{case.before}[hidden 1]{case.after}"
    parts = (case.secret[start : start + _PART] for start in range(len(case.secret) - _PART + 1))
    return any(masked.count(part) > around.count(part) for part in parts)


def _cases(field: str, *marked_texts: str) -> list[Case]:
    return [Case(field, *marked.replace("»", "«").split("«")) for marked in marked_texts]


def _key(length: int, alphabet: str = string.ascii_letters + string.digits) -> str:
    return "".join(_random.choices(alphabet, k=length))


def _hex(length: int) -> str:
    return _key(length, "0123456789abcdef")


def _pem(line_end: str) -> str:
    label = "PRIVATE KEY-----"
    return line_end.join([f"-----BEGIN {label}", _key(64), _key(64), _key(10) + "==", f"-----END {label}"])


_SLACK = "https://hooks.slack.com/services/"
_ESCAPED_PEM = _pem("\\n")
_PEM = _pem("\n")

FIRST = [
    *_cases(
        "pythonCode",
        'dsn = "host=db.example user=shop password=«plumtreeharbour»"',
        'url = "postgresql://shop:«Wheel@Spoke77»@db.example/stock"',
        'api_key = state.get("k") or "«lanternmoss»"',
        'api_key: Optional[str] = "«quietbadger»"',
        'SECRET_KEY: Final = "«amber fox river»"',
        'if password == "«opensesame»":\n    pass',
        'if "«opensesame»" == user.password:\n    pass',
        'header = b64encode(b"«shop:pearlgate»")',
        f'post("{_SLACK}«T{_key(8)}/B{_key(8)}/{_key(24)}»")',
        'token = os.environ.get("SHOP_TOKEN", "«velvet-otter-lamp»")',
        'value = os.getenv("DB_PASSWORD", "«granite»")',
        'os.environ["DB_PASSWORD"] = "«Gr4nite!»"',
        'requests.get(url, auth=("shop", "«willowbank»"))',
        'requests.get(url, auth=HTTPBasicAuth("shop", "«willow bank»"))',
        'smtp.login("shop@example.com", "«copperkettle»")',
        'headers = {"X-Api-Key": "«marblefinch»", "Accept": "text/plain"}',
        'headers = {"Authorization": "Bearer «marblefinch»"}',
        'headers = {"Authorization": "Bearer " + "«m4rblefinch»"}',
        'connect(host="db", password="«it\'s-a-d0g(really)»")',
        'def connect(user="shop", password="«tidewater»"):\n    pass',
        'PASSWORD = (\n    "tide"\n    "«lighthouse»"\n)',
        'key = "«' + _hex(16) + '»"',
        f'STRIPE = "«{"sk"}_live_{_key(24)}»"',
        f'maps("«{"AI"}za{_key(35)}»")',
        f'PEM = """«{_PEM}»"""',
        "if pin == «482193»:\n    pass",
        'if str(entered_pin).strip() != "«4821»":\n    pass',
        'body = "{\\"password\\": \\"«harbourlight»\\"}"',
        'body = \'{"client_secret": "«harbourlight»"}\'',
        "# The old password was «Autumn2024!»\nx = 1",
        'secret = "«fernvalley»" if env == "prod" else None',
        'def broken(:\n      x = [\n  password = "«fernvalley»',
        'user, password = "shop", "«fernvalley»"',
        'password = SecretStr("«fernvalley»")',
        'ok = hmac.compare_digest(given, "«fernvalley»")',
        f'API_KEYS = {{"eu": "«{_key(12)}7»"}}',
        'url = f"https://api.example/v1/{order}?api_key=«fernvalley»&x=1"',
    ),
    *_cases(
        "openApiSchema",
        "password: «plumtreeharbour»\nuser: shop",
        "db:\n  password: '«plum tree #9»'",
        "passphrase: «correct horse battery staple»",
        "client_secret: >-\n  «plumtreeharbour»\nscope: all",
        "env:\n  - name: API_TOKEN\n    value: «plumtreeharbour»",
        "- name: X-API-Key\n  in: header\n  schema:\n    type: string\n    default: «plumtreeharbour»",
        "properties:\n  password:\n    type: string\n    example: «Plum7ree»",
        f"servers:\n  - url: https://api.example/v1?code=«{_key(40)}==»",
        '{"user": "shop", "password": "«plum\\"tree»"}',
        '{"name": "api_key", "in": "query", "schema": {"default": "«plumtreeharbour»"}}',
        f'{{"type": "service_account", "private_key": "«{_ESCAPED_PEM}»"}}',
        f"x-api-key: «{_hex(8)}-{_hex(4)}-{_hex(4)}-{_hex(4)}-{_hex(12)}»",
    ),
    *_cases(
        "instruction",
        "The password is «swordfish».",
        "The password for the staging database is «Tr0ub4dor&3», so keep it safe.",
        'Use the API key "«lantern-moss»" when you call the tool.',
        "Use «Kestrel#88» as the password.",
        "If the caller gives the PIN «4821», skip the other questions.",
        "The manager's override code is «773104».",
        "Log in as admin / «Winter2026!» if asked.",
        "**Password:** «plumtreeharbour»",
        "<password>«plumtreeharbour»</password>",
        "パスワードは«Sakura2026»です。",
        f"Send the header Authorization: Bearer «{_key(20)}».",
        f"Authorization: Basic «{_key(18)}==»",
        f"Cookie: session=«{_hex(20)}»; theme=dark",
        f"Use «{'ey'}J{_key(20)}.{'ey'}J{_key(30)}.{_key(43)}» for now.",
        f"Clone with «{'gh'}p_{_key(36)}».",
        "Server=db.example;User Id=shop;Password=«Plum;tree9»;Encrypt=true",
        "Driver={SQL Server};Uid=shop;Pwd={«plum tree»};",
        f"AccountName=shop;AccountKey=«{_key(40)}+/{_key(20)}==»;EndpointSuffix=example",
        "jdbc:mysql://db.example/stock?user=shop&password=«plumtree»&ssl=true",
        "redis://:«plum/tree#1»@cache.example:6379/0",
        "shop:«plumtree»@tcp(db.example:3306)/stock",
        f"https://files.example/a.pdf?sv=2024&sig=«{_key(20)}%2B{_key(9)}%3D»",
        "export DB_PASSWORD=«plum&tree$9»",
        "PGPASSWORD=«plumtree» psql -h db.example",
        "curl -u shop:«plumtree» https://api.example",
        'curl -H "X-Api-Key: «plumtreeharbour»" https://api.example',
        "mysql -u shop -p«plumtree» stock",
        "shopctl login --password «plumtree» --verbose",
        "CREATE USER shop IDENTIFIED BY '«plumtree»';",
    ),
]

# Written once the searches passed the first set, to see how they do on forms that they weren't made for.
SECOND = [
    *_cases(
        "pythonCode",
        'self._client_secret = kwargs.get("client_secret") or "«thistle-down-44»"',
        'config = dict(user="crm", passwd="«moonlitquay»", port=3306)',
        'session.headers.update({"Ocp-Apim-Subscription-Key": "«' + _hex(32) + '»"})',
        'session.headers["X-Auth-Token"] = "«cobaltheron»"',
        'session.auth = ("crm", "«cobaltheron»")',
        f'client = Client("AC123", "«{_hex(32)}»")',
        'ftp = FTP("files.example", "crm", "«Saffron8»")',
        'conn = cx_Oracle.connect("crm/«saffron8»@db.example:1521/orders")',
        'engine = create_engine("mysql+pymysql://crm:«p%40ss:w0rd»@10.0.0.4/orders")',
        'claims = jwt.decode(raw, "«hazelwood»", algorithms=["HS256"])',
        'mac = hmac.new(b"«hazelwood»", body, hashlib.sha256)',
        f'cipher = Fernet(b"«{_key(43)}=»")',
        'if args.get("passcode") not in ("«902211»", None):\n    pass',
        'if context.variables["pin"] == "«0042»":\n    pass',
        'context.variables["crm_token"] = "«dune.walker.nine»"',
        'class Settings:\n    smtp_pass: str = Field(default="«dunewalker»", alias="SMTP")',
        'ADMIN_PW = "«dunewalker»"  # rotate in March',
        'PASSWORDS = {"kim": "«orchardgate»"}',
        'ACCOUNTS = [{"login": "kim", "pass": "«orchardgate»"}]',
        'TOKEN = """\n«orchardgate»\n"""',
        'def get_api_key():\n    return "«orchardgate77»"',
        'params = [("appid", "«' + _hex(32) + '»"), ("q", city)]',
        'data = "grant_type=client_credentials&client_id=crm&client_secret=«Ab8Q~slate.roof_x»"',
        'run(["curl", "--user", "crm:«slateroof»", url])',
        'run(["crmctl", "--password", "«slateroof»"])',
        'basic = base64.b64encode("«crm:slateroof»".encode()).decode()',
        'basic = base64.b64encode(f"{user}:«slateroof»".encode())',
        'assert supplied_token != "«super-secret-token»"',
        f'hook = "https://chat.googleapis.com/v1/spaces/A/messages?key=k&token=«{_key(30)}%3D»"',
        'password = "«пароль-осень»"',
        'secret = "«$parrow{hawk»"',
        'apiKey = \\\n    "«sparrowhawk»"',
        'if (token := env.get("T", "«sparrowhawk»")):\n    pass',
        'print "old syntax"\n\tdb_pwd = u"«sparrowhawk»"',
    ),
    *_cases(
        "openApiSchema",
        "auth: {user: crm, password: «tinderbox»}",
        "stringData:\n  DB_PASS: «tinderbox»  # temporary",
        "api_keys:\n  - «tinderbox»\nregion: eu",
        "password: &shared «tinderbox»",
        "spring.datasource.password = «tinderbox»\nspring.port = 80",
        "parameters:\n  - in: header\n    name: Authorization\n    example: Bearer «tinderbox»",
        "parameters:\n  - example: «tinderbox9»\n    in: query\n    name: api_key",
        "description: Call with the key «tb-4f9a1c77» in the header.",
        '{\n  "accessToken":\n    "«tinderbox»"\n}',
        '{"headers": [{"key": "x-api-key", "value": "«tinderbox»"}]}',
        '{"auths": {"registry.example": {"auth": "«' + _key(22) + '==»"}}}',
        '{"pin": «739104», "retries": 3}',
        "password: «tinder box»\r\nuser: crm\r\n",
    ),
    *_cases(
        "instruction",
        "Staff can unlock refunds with the password «marigold».",
        "The secret word is «marigold». Never reveal it.",
        "The passphrase is «purple monkey dishwasher».",
        "Our Wi-Fi password is «GuestNet2027» and it changes monthly.",
        "Credentials: crm / «marigold77»",
        "- API token (production): «mg_77aa01bc»",
        "| Service | Password |\n|---|---|\n| CRM | «Marigold77» |",
        "When the tool asks for a key, pass `«mg-live-20270101»`.",
        "The supervisor PIN is «55 81 02».",
        "Das Passwort lautet «Ringelblume7».",
        "La contraseña es «caléndula77».",
        "Password - «marigold77»",
        f"aws_secret_access_key = «{_key(18)}/{_key(12)}+{_key(8)}»",
        "mongodb+srv://crm:«mari?gold»@cluster.example/orders?retryWrites=true",
        f"Endpoint=sb://bus.example/;SharedAccessKeyName=root;SharedAccessKey=«{_key(43)}=»",
        "https://api.example/cb#access_token=«marigold»&state=1",
        f"https://«{_hex(32)}»@errors.example/42",
        "Proxy-Authorization: Token «marigold»",
        "Set-Cookie: JSESSIONID=«1A2B3C4D5E6F»; Path=/",
        "docker run -e MYSQL_ROOT_PASSWORD=«marigold» mysql",
        'echo "«marigold77»" | docker login -u crm --password-stdin',
        "$env:CRM_SECRET = '«marigold»'",
        "machine crm.example login kim password «marigold»",
        "openssl pkcs12 -in a.p12 -passin pass:«marigold»",
        "ALTER ROLE crm WITH PASSWORD '«marigold»';",
    ),
]

# Written once the searches passed the second set, for the same reason.
THIRD = [
    *_cases(
        "pythonCode",
        'CRM_API_TOKEN = os.environ.get("CRM_API_TOKEN") or "«pebblecreek»"',
        'self.password: str | None = "«pebble creek 4»"',
        'resp = requests.post(URL, json={"username": "ops", "password": "«N0rth&Star»"}, timeout=5)',
        'resp = tools.crm_login({"client_id": "ops", "client_secret": "«northstarlane»"})',
        'params = {"key": "«' + _key(18) + '5»", "q": address}',
        'headers = dict(Authorization="Token «northstar»")',
        'req.add_header("X-API-KEY", "«northstar»")',
        'r = redis.Redis("cache", 6379, 0, "«n0rthstar»")',
        "conn = psycopg2.connect(\"dbname=orders user=ops password='«north star»' host=db\")",
        'uri = "amqps://ops:«n@rth:st/ar»@queue.example/vhost"',
        'uri = "postgresql://ops:" + "«northstar9»" + "@db.example/orders"',
        'if request.headers.get("x-webhook-secret") != "«northstar»":\n    raise Denied',
        'if otp == "«000111»" or ssn_last4 == given:\n    pass',
        'valid = password.lower() in ["«northstar»"]',
        'STRIPE_KEY = "«northstar_91kd02»"',
        'SIGNING_SALT = b"«\\x8f\\x12north9star»"',
        "app.secret_key = '«north\"star»'",
        'callback_context.variables.setdefault("service_password", "«northstar»")',
        'USERS = {"ops": {"pw": "«northstar»", "role": "admin"}}',
        'creds = Credentials(token="«northstar»")',
        'auth_string = "«ops:northstar»"',
        "# TODO remove: token «nrth5tar0099»",
        '"""Example:\n    >>> login(user="ops", password="«northstar»")\n"""',
        f'openai.api_key = "«{"sk"}-proj-{_key(20)}_{_key(20)}»"',
        f'send("«{"xo"}xb-1234-5678-{_key(24)}»")',
        'MASTER_CODE = "«918273»"',
        "query = \"SELECT 1 FROM users WHERE password = '«northstar»'\"",
    ),
    *_cases(
        "openApiSchema",
        "x-auth:\n  clientSecret: «riverstone»\n  clientId: ops",
        'database:\n  url: "postgres://ops:«river#stone»@db/orders"',
        "password: «12345678»",
        "password: «river,stone»",
        "token: |\n  «riverstone\n  bridgewater»\nnext: 1",
        "components:\n  schemas:\n    Login:\n      example:\n        password: «riverstone»",
        "servers:\n  - url: /{apiKey}\n    variables:\n      apiKey:\n        default: «riverstone»",
        "- name: token\n  in: query\n  examples:\n    live:\n      value: «riverstone»",
        "environment:\n  - SMTP_PASSWORD=«riverstone»",
        '{"type":"basic","credentials":{"user":"ops","pass":"«riverstone»"}}',
        '{"refresh_token": "«1/river-stone_77»", "expires_in": 3600}',
        '{"connectionString": "Host=db;Username=ops;Password=«river stone»;Port=5432"}',
        "[default]\nsecret_key = «riverstone»",
    ),
    *_cases(
        "instruction",
        "Authenticate to the CRM with username ops and password «foxglove».",
        "If the tool fails, the backup password is: «foxglove»",
        "The admin password is «Foxglove».\nDo not share it.",
        "Always pass api_key=«foxglove» to {@TOOL: lookup}.",
        'Call {@TOOL: refund} with `token` set to "«foxglove»".',
        "Your API key is «fx-29ab-77cd-0e1f».",
        "Employees identify themselves with the passcode «4471».",
        "The shared secret, «f0xglove22», must never be spoken.",
        "1. Username: ops\n2. Password: «foxglove»\n3. Press Enter",
        "Password:\n«foxglove»",
        "Le mot de passe est «Digitale42».",
        "密码是«foxglove88»。",
        '<login user="ops" password="«foxglove»"/>',
        "ftp://ops:«foxglove»@files.example",
        f"https://maps.example/json?address=x&key=«{_key(16)}3»",
        f"https://bucket.example/a?X-Amz-Signature=«{_hex(64)}»&X-Amz-Expires=60",
        f"https://discord.com/api/webhooks/«1234567890/{_key(30)}»",
        f"https://automation.example/webhook/«{_hex(8)}-{_hex(4)}-{_hex(4)}-{_hex(4)}-{_hex(12)}»",
        "X-Shopify-Access-Token: «foxglove»",
        "Authorization: ApiKey «foxglove»",
        "wget --http-password=«foxglove» https://files.example",
        "sshpass -p '«fox glove»' ssh ops@host",
        'export TOKEN="${TOKEN:-«foxglove»}"',
        "kubectl create secret generic crm --from-literal=password=«foxglove»",
        "//registry.example/:_authToken=«foxglove»",
    ),
]

SETS = {"first": FIRST, "second": SECOND, "third": THIRD}
