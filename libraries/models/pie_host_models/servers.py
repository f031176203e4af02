"""What every reader of models.json shares: the file as a whole, and how to reach a server without showing its key."""

import difflib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeVar
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, ValidationError

from pie_contracts import ErrorCode, JsonObject, Model, PieError
from pie_contracts.bus.codec import parse_json
from pie_contracts.errors import check_version, explain
from pie_host_project.secrets import keys
from pie_host_storage.user_files import MIB, read_user_text

VERSION = 1
_MAX_FILE_BYTES = 4 * MIB

M = TypeVar("M", bound=Model)


def _header_safe(value: str) -> str:
    if not re.fullmatch(r"[ -~]*", value := value.strip()):
        raise ValueError("it may hold only printable ASCII, on one line")
    return value


def _address(value: str) -> str:
    try:
        url = urlsplit(value := value.strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return value
    except ValueError:
        pass  # Its message quotes the address, which may hold a key.
    raise ValueError("it must be an address such as https://example.com/v1")


HeaderText = Annotated[str, AfterValidator(_header_safe)]
Address = Annotated[str, AfterValidator(_address)]


@dataclass(frozen=True, repr=False)
class Server:
    """A model server's address and credentials. It has no `repr`, which would show the key."""

    base_url: str
    key: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    idle_seconds: float = 300

    @property
    def public_url(self) -> str:
        """Without the user, password and query, any of which may be a key."""
        url = urlsplit(self.base_url)
        return self.redact_key(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}")

    def url(self, route: str, query: str = "") -> str:
        url = urlsplit(self.base_url)
        base = re.sub(r"/(chat/completions|responses|messages)$", "", url.path.rstrip("/"))
        if route.startswith("/v1/"):  # Anthropic's addresses are written both with it and without.
            base = base.removesuffix("/v1")
        return url._replace(path=base + route, query="&".join(filter(None, (url.query, query)))).geturl()

    def root_url(self, route: str, query: str = "") -> str:
        """For a route that is beside `/v1`, as Ollama's and llama.cpp's own are."""
        url = urlsplit(self.url(f"/v1{route}", query))
        return url._replace(path=url.path.removesuffix(f"/v1{route}") + route).geturl()

    def redact_key(self, text: str) -> str:
        return text.replace(self.key, "[hidden]") if self.key and len(self.key) >= 12 else text

    def redact(self, text: str) -> str:
        """Providers quote the request in their errors, and we cannot tell which header or parameter is secret."""
        url = urlsplit(self.base_url)
        values = [self.key, url.username, url.password, *(pair.partition("=")[2] for pair in url.query.split("&"))]
        values += [value.rpartition(" ")[2] for value in self.headers.values()]  # The token of `Bearer TOKEN`.
        secrets = {form for value in values if value and len(value) >= 4 for form in (value, unquote(value))}
        for secret in sorted(secrets, key=len, reverse=True):
            # A short one, such as a dummy key, also occurs inside ordinary words.
            pattern = re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            text = re.sub(pattern, "[hidden]", text)
        return text


class Defaults(Model):
    """The model that a turn uses unless it names one."""

    provider: str | None = None
    model_id: str | None = None


class Document(Model):
    """The top of models.json. Each profile is read apart, so that a bad one spoils no other."""

    profiles: JsonObject | None = None
    defaults: Defaults | None = None


def read_models_text(path: Path) -> str | None:
    return read_user_text(path, _MAX_FILE_BYTES)


def parse_document(text: str | None, path: Path) -> JsonObject:
    """The file as plain data, if it is sound as a whole."""
    if not text or text.isspace():
        return {}
    try:
        document = parse_json(text)
    except ValueError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"{path} is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise PieError(ErrorCode.INVALID_FILE, f'{path} must hold an object such as {{"profiles": {{}}}}.')
    check_version(path, document.get("version", VERSION), VERSION)
    if "providers" in document:
        advice = 'Rename it to "profiles", and name a key\'s environment variable with "apiKeyEnv".'
        raise PieError(ErrorCode.INVALID_FILE, f'{path} has "providers", which is Pi\'s format. {advice}')
    if "profiles" not in document and (near := difflib.get_close_matches("profiles", document, cutoff=0.8)):
        raise PieError(ErrorCode.INVALID_FILE, f'{path} has "{near[0]}". Did you mean "profiles"?')
    read_entry(Document, document, str(path))
    return document


def read_entry(shape: type[M], value: object, where: str) -> M:
    if not isinstance(value, dict):
        raise PieError(ErrorCode.INVALID_FILE, f"{where}: this must be an object, in braces.")
    # Unknown fields are other programs', and are ignored. One that differs from ours only in case is a mistake.
    known = {each.alias.lower(): each.alias for each in shape.model_fields.values() if each.alias}
    for key in value:
        if (meant := known.get(key.lower())) and meant not in value:
            raise PieError(ErrorCode.INVALID_FILE, f'{where}: there is no field "{key}". Did you mean "{meant}"?')
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"{where}: {explain(error)}") from None


def key_from(variable: str, where: str) -> str:
    """The key that `apiKeyEnv` names."""
    # People paste the key itself here.
    shown = variable if re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable) else "that apiKeyEnv names"
    try:
        key = _header_safe(keys.variable(variable) or "")
    except ValueError as error:
        raise PieError(ErrorCode.MODEL_NOT_CONFIGURED, f"{where}: the variable {shown}: {error}.") from None
    if not key:
        advice = "Set it, then start the host again."
        raise PieError(ErrorCode.MODEL_NOT_CONFIGURED, f"{where}: the variable {shown} is not set. {advice}")
    return key
