import pytest

from pie_host_project.secrets.files import secret_in, values_in

RANDOM = "q8Zr4Lm2Xv7Tb1Nc"


def judged(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return secret_in(folder / name)


@pytest.mark.parametrize(
    "name",
    [
        *(".env", ".ENV", "server/.env.local", ".env.production", "prod.env", ".envrc", ".env.bak", "examples/.env"),
        *("id_ed25519", "tls/server.key", "a.pem", "user.keystore", "a.jks", "a.p12", "AuthKey_1.p8", ".netrc"),
        *("example.com.key", "dist.keystore"),
        *(".aws/credentials", "credentials.json", ".git-credentials", ".godot/export_credentials.cfg", ".pypirc"),
    ],
)
def test_a_file_is_secret_by_its_name(tmp_path, name):
    assert judged(tmp_path, name, "x").lines is None


@pytest.mark.parametrize(
    "name",
    [
        *(".env~", "prod.env~", "#.env#", ".env.swp", "..env.swp", ".prod.env.swp", "prod.env.save", "id_rsa.~1~"),
        *(".env copy", ".env - Copy (2)", ".env (1)", ".env 2", "credentials (1).json", "credentials copy 2.json"),
        *("prod.env.txt", "server.key.bak", ".netrc.orig", "secrets.json~", ".npmrc.bak"),
    ],
)
def test_a_backup_or_a_copy_of_a_secret_file_is_secret(tmp_path, name):
    assert judged(tmp_path, name, "password=hunter2").lines is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".npmrc", "//registry.test/:_authToken=abc"),
        (".npmrc", "_auth = YTpi"),
        (".git/config", '[remote "origin"]\nurl = https://ada:abc@git.test/a.git'),
        (".git/modules/a/config", "extraheader = AUTHORIZATION: basic abc"),
        ("gradle.properties", "storePassword=abc"),
        (".mcp.json", f'{{"args": [\n  "--api-key",\n  "{RANDOM}"\n]}}'),
        ("local_settings.py", f"SECRET_KEY = '{RANDOM}'"),
        ("secrets.json", f'{{"stripe": "{RANDOM}"}}'),
        ("config.local.json", f'{{"apiKey": "{RANDOM}"}}'.encode("utf-16")),
    ],
)
def test_settings_are_secret_if_they_hold_a_login(tmp_path, name, text):
    assert judged(tmp_path, name, text).lines is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env.example", "KEY=sk-" + "a1" * 20),
        (".env.local.sample", "KEY=abc"),
        (".env.example~", "KEY=abc"),
        ("id_rsa.pub", "ssh-rsa AAAA"),
        (".npmrc", "engine-strict=true\n//registry.test/:_authToken=${NPM_TOKEN}"),
        (".git/config", '[remote "origin"]\nurl = https://git.test/a.git\n[credential]\nhelper = store'),
        ("Credentials.cs", "string password = Read();"),
        ("secrets.json", '{"cellar": "Behind the third barrel."}'),
        ("doors.json", '{"password": "swordfish", "token": "gold_coin_01"}'),
        ("build/app.js", "const token = next();"),
        ("app.config", '<assemblyIdentity publicKeyToken="b77a5c561934e089" />'),
        ("Game.csproj", '<Reference Include="System, PublicKeyToken=b77a5c561934e089" />'),
        ("Coin.prefab", "token: {fileID: 11400000, guid: 9f2c41d7a8b34e6f9c0d1e2f3a4b5c6d, type: 2}"),
        ("Shop.cs", 'var token = "coin_lv2_gold_x3_big"; var secret = Base64ToUtf8String(text);'),
        ("fetch.sh", f"curl http://localhost:8080/builds/{RANDOM}"),
        ("README.md", "Set it to sk-" + "x" * 30 + "1"),
        ("pem.py", 'if line == "-----BEGIN PRIVATE KEY-----":'),
    ],
)
def test_an_ordinary_file_is_no_secret(tmp_path, name, text):
    assert judged(tmp_path, name, text) is None


def test_a_hard_link_to_a_secret_file_is_secret(tmp_path):
    judged(tmp_path, ".env", "x")
    (tmp_path / "notes.txt").hardlink_to(tmp_path / ".env")
    assert secret_in(tmp_path / "notes.txt")


def test_of_a_source_file_only_the_lines_of_a_key_are_secret(tmp_path):
    text = f"a\nghp_{RANDOM * 2}\nb\n-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\nc"
    assert judged(tmp_path, "a.js", text).lines == {2, 4, 5, 6}


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("deploy.sh", f"export BUTLER_API_KEY={RANDOM}"),
        ("env.local", f"API_KEY={RANDOM}"),
        ("Backend.asset", f"  apiSecret: {RANDOM}"),
        ("Backend.cs", f'const string ApiKey = "{RANDOM}";'),
    ],
)
def test_a_random_value_under_a_secrets_name_is_secret_in_any_file(tmp_path, name, line):
    assert judged(tmp_path, name, f"a\n{line}\nb").lines == {2}


@pytest.mark.parametrize(
    "line",
    [
        f'connect("postgres://game:{RANDOM}@db.test/scores")',
        f'curl -H "Authorization: Bearer {RANDOM}" https://a.test',
        f'request.SetRequestHeader("Authorization", "Bearer {RANDOM}");',
        f"curl -u ada:{RANDOM} https://a.test",
        f"upload --api-key {RANDOM}",
        f'run(["upload", "--token", "{RANDOM}"])',
    ],
)
def test_a_random_login_is_secret_in_any_file(tmp_path, line):
    assert judged(tmp_path, "deploy", f"a\n{line}\nb").lines == {2}


def test_a_secret_files_values_leave_out_ordinary_settings():
    text = "MODE=production\nPORT=8080\nDIR=assets/models\nS3_BUCKET_V2_NAME=art\nURL=https://a.test/docs\n"
    text += f"HOOK=https://a.test/{RANDOM}\nPASSWORD=hunter\nSALT='two words!'\nmachine a.test password opensesame"
    assert set(values_in(text)) == {RANDOM, "hunter", "two words!", "opensesame"}
