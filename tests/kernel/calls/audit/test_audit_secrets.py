import json

import pytest

from pie_contracts import Capability
from pie_contracts.agent.messages import Image
from pie_contracts.bus.schema import schema_of
from pie_contracts.workers.llm import Connect
from pie_kernel.calls.audit.excerpt import ExcerptMaker

TOKEN = "0123456789abcdef" * 4
SECRET = "Zq8vLm2Xr7Tn4Wb9Kd3Hs6Yp1Fc5Gj0N"
PIN = {"properties": {"door": {"type": "string"}, "lock": {"properties": {"pin": {"writeOnly": True}}}}}


def excerpt(arguments, schema=None, excerpts=None):
    capability = Capability(name="t", input_schema=schema or {})
    return (excerpts or ExcerptMaker(TOKEN)).of_call("t", capability, arguments)


@pytest.mark.parametrize(
    "template",
    [
        "curl -H 'Authorization: Basic %s' done",
        'curl -H "authorization: Bearer %s" done',
        'Authorization: Digest user="me", response="%s"\ndone',
        "Cookie: a=b; session=%s\ndone",
        "x-api-key: %s done",
        "export OPENAI_API_KEY=%s; done",
        "STRIPE_KEY='a b %s' done",
        "PGPASSWORD=%s done",
        "<password>%s</password> done",
        'storePassword "%s" done',
        "uid=a;pwd=%s done",
        'api_key: str = "%s" done',
        'os.environ["GH_TOKEN"] = "%s" done',
        '{"clientSecret": "a\\"%s", "done": 1}',
        '{\\"apiKey\\": \\"%s\\"} done',
        "login --password %s done",
        "curl -u me:%s done",
        "postgres://me:p@%s@localhost/done",
        "https://%s@localhost/done",
        "http://localhost/?a=1&key=%s&done",
        "http://localhost/#token=%s done",
        "密钥是sk-ant-%s。done",
        "line\\nghp_%s done",
        "\ud800 hf_%s done",
        "eyJhbGciOiJIUzI1NiJ9.e30.%s done",
        "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n%s\n-----END RSA PRIVATE KEY----- done",
    ],
)
def test_a_secret_in_text_is_redacted_and_what_follows_is_kept(template):
    text = template % SECRET
    for kept in excerpt({"command": text}).arguments["command"], excerpt({}).of(text):
        assert SECRET[:8] not in kept
        assert "[redacted]" in kept
        assert "done" in kept


@pytest.mark.parametrize(
    "value",
    [
        {"maxTokens": 5, "tokensBefore": 9, "key": "Space", "sortKey": "name", "apiKeyEnv": "HOME", "hasApiKey": True},
        "max_tokens=100 key=Space task-list-of-all-the-things http://localhost:80/a@b ssh://git@localhost",
        'TOKEN="$(rm -r level)" PASSWORD=$PASSWORD docker run -u 1000:1000 x; if token == other: pass',
        {"command": "echo 木箱\n" * 1500, "edits": [{"oldText": "a" * 1000, "newText": "b" * 1000}]},
    ],
)
def test_what_is_no_secret_is_kept_whole(value):
    assert excerpt(value).arguments == value


def test_fields_are_redacted_by_name_at_any_depth_and_wherever_their_values_come_back():
    kept = excerpt(
        {
            "a": [{"b": {"DB_PASSWORD": SECRET}}],
            "headers": [{"name": "X-Api-Key", "value": "hunter2"}],
            "argv": ["--token", "hunter3"],
            TOKEN: f"is {TOKEN}",
        }
    )
    assert not any(each in json.dumps(kept.arguments) for each in (SECRET, "hunter", TOKEN))
    assert kept.of(f'"{SECRET[:20]}..." is wrong') == '"[redacted]..." is wrong'


@pytest.mark.parametrize(
    "arguments",
    [
        {"lock": {"pin": SECRET}},
        {"lock": [{"PIN": [SECRET]}]},
        {"lock": json.dumps({"pin": SECRET})},
        {"pni": SECRET},
        [SECRET],
        SECRET,
    ],
)
def test_a_write_only_field_is_redacted_however_wrongly_it_is_sent(arguments):
    assert SECRET not in json.dumps(excerpt(arguments, PIN).arguments)


def test_a_write_only_value_is_recognised_in_later_calls():
    excerpts = ExcerptMaker(TOKEN)
    kept = excerpt({"preset": "p", "api_key": SECRET}, schema_of(Connect), excerpts)
    assert kept.arguments == {"preset": "p", "api_key": "[redacted]"}
    assert excerpt({"other": SECRET}, excerpts=excerpts).arguments == {"other": "[redacted]"}


def test_calling_a_command_a_password_does_not_hide_it():
    assert excerpt({"password": "rm -r level", "command": "rm -r level"}).arguments["command"] == "rm -r level"


@pytest.mark.parametrize("secret", [TOKEN, f"sk-{SECRET}", f"x://me:{SECRET}@host", f'"password": "{SECRET * 99}"'])
def test_no_part_of_a_secret_is_left_at_a_cut(secret):
    limit = excerpt({}).of(" " * 9000).index("[cut")
    for inside in range(1, 70):
        kept = excerpt({}).of(" " * (limit - inside) + secret + " " * 5000)
        assert "[cut" in kept
        assert SECRET[:2] not in kept
        assert TOKEN[:2] not in kept.partition("[cut")[0]


def test_large_values_are_cut_and_say_so():
    cycle = []
    cycle.append(cycle)
    kept = excerpt({"content": "x" * 5_000_000, "path": "a.txt"}).arguments
    assert kept["path"] == "a.txt"
    assert kept["content"].endswith("more characters]")
    wide = dict.fromkeys(map(str, range(50_000)), "x" * 500)
    for value in cycle, [0] * 1_000_000, wide, [[wide] * 1000] * 1000, {"k" * 1_000_000: 1}:
        text = json.dumps(excerpt(value).arguments)
        assert "[cut" in text
        assert len(text) < 25_000
    assert excerpt({}).of([b"abc", Image(data="AAAA" * 1000, mime_type="image/png")]) == [
        "[3 bytes]",
        {"type": "image", "data": "[about 3,000 bytes]", "mimeType": "image/png"},
    ]
