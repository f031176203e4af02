"""A model together with what it takes to reach it. This never leaves the worker: clients get its `info`."""

import re
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote, urlsplit

from pie_contracts import Model
from pie_contracts.llm import ModelInfo


class Compat(Model):
    """Where a server departs from the API that it imitates."""

    max_tokens_field: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    supports_usage_in_streaming: bool = True


@dataclass(frozen=True, repr=False)
class Server:
    base_url: str
    key: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    idle_seconds: float = 300

    @property
    def public_url(self) -> str:
        """Without the user, password and query, any of which may be a key."""
        url = urlsplit(self.base_url)
        return self.redact_key(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}")

    def url(self, route: str) -> str:
        url = urlsplit(self.base_url)
        return url._replace(path=url.path.rstrip("/").removesuffix("/chat/completions") + route).geturl()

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


@dataclass(frozen=True)
class Endpoint:
    info: ModelInfo
    server: Server
    compat: Compat = field(default_factory=Compat)
    max_tokens: int | None = None
    """Only a limit that was really given. Providers refuse a guess that is over theirs."""
