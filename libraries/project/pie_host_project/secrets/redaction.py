"""Recognising secrets by their names and shapes. Every pattern here takes time linear in the text."""

import os.path
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from pydantic_core import SchemaValidator, core_schema

REDACTED = "[redacted]"
_LOOKAHEAD = 1024
"""How far past a cut the text is read, to recognise a secret that lies across it."""
_KNOWN_PREFIX = 12
"""So much of a known secret is enough to find it, for an error may quote only its beginning."""

Span = tuple[int, int]

_SECRET_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase)s?|^pwd|secrets?|(?<!publickey)token|credentials?|authorization|cookies?|secretkeybase"
    r"|(?:api|access|account|private|secret|signing|encryption|master|license|subscription|auth)keys?)\d*$"
)
_SECRET_VARIABLE = re.compile(r"[A-Z0-9]_(?:KEY|PASS|PWD|AUTH)$")
_SECRET_IN_QUERY = frozenset({"key", "sig", "signature", "auth", "pwd", "xamzsignature", "xgoogsignature"})

_NAME = re.compile(
    r"""(?<![\w-]) ([\w-]++)
        (?: \\*+["']?\]? [ \t]*+ (?::[ ]?(?:str|string)[ ]?=|:=|=>|:|=(?!=)) [ \t]*+ | ([ \t]++) )""",
    re.ASCII | re.VERBOSE,
)
_QUOTED = re.compile(r"""\\+"((?:[^\\\n]|\\++(?!"))*+)|"((?:[^"\\\n]|\\.)*+)|'([^'\n]*+)""")
_BARE = re.compile(r"""(?i:(?:bearer|basic|token)[ ]++)?([^\s"'`;&|]++)""")
_HEADER_VALUE = re.compile(r"""((?:[^\r\n"'`=]|="[^"\s]*+"|=)++)""")
_NOT_A_VALUE = re.compile(r"\$\(.*|\$\{?[A-Z_]+\}?|(?:true|false|null|None)[,})]*|[{\[]")

_SHAPES = re.compile(
    r"""(?:(?<![A-Za-z0-9])|(?<=\\[nrt])) (?:
        ( (?:sk-|[sr]k_live_|[sr]k_test_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xai-|AIza|ya29\.) [\w-]{16,}+
        | (?:hf|npm|gsk)_[A-Za-z0-9]{30,}+ | pypi-[\w-]{50,}+ | A[KS]IA[A-Z0-9]{16} | eyJ[\w.-]{24,}+ )
        | (?i:bearer)[ ]([\w.~+/=-]{16,}+) )""",
    re.ASCII | re.VERBOSE,
)
_URL_CREDENTIALS = re.compile(r"://(?:[^\s/:\"]*+:([^\s/\"]+)|([^\s/:@\"]{16,}+))@")
_CURL_USER = re.compile(r"""[ ](?:-u|--user)[ =]["']?[^\s:]++:(?!\d+\s|//)([^\s"']++)""")
_PASSWORD = re.compile(r"""(?i:password)(?:>([^<\s;&|`]++)</|[ ]++["']([^"'\s`(]++)["'])""")  # XML, and Gradle.
_LISTED_OPTION = re.compile(r"""["'](--[\w-]++)["'],\s*+["']([^"'\s]++)["']""")  # ["--token", "VALUE"]
_PEM = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:(?!-----END)[\w\s+/=\\:,.-])*+)", re.ASCII)
_KEY = re.compile(
    r"""-----BEGIN[ ][A-Z ]{0,20}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----(?:\s|\\[nr])++\w(?:(?!-----END)[\w\s+/=\\:,.-])*+
    | (?<![\w-]) (?: (?:sk-|gh[pousr]_|github_pat_|xox[abeprs]-|xai-|hf_|npm_|gsk_|AIza) (?=[\w-]{0,40}\d) [\w-]{30,}+
        | (?:[sr]k_live_|glpat-) [\w-]{20,}+ | AKIA[A-Z0-9]{16} )""",
    re.ASCII | re.VERBOSE,
)
"""Narrower than the shapes above, for where a false alarm costs a question."""
_PLACEHOLDER = re.compile(r"(?i:x{6}|your)|EXAMPLE")


def _finder(pattern: str) -> Callable[[str], bool]:
    """A test on pydantic's Rust engine, which looks for many words at once far faster than `re`."""
    return SchemaValidator(
        core_schema.str_schema(pattern=f"(?i-u){pattern}", regex_engine="rust-regex")
    ).isinstance_python


# The patterns above are only run on text that has one of these.
_WORDS = "key|token|secret|pass|pwd|auth|cookie|credential|sig"
_NAME_HINT = rf"""({_WORDS})[\w\\"'\]-]*[ \t]*[:=]|--[\w-]+[ \t"']"""
_SHAPE_HINT = (
    r"(sk-|k_live_|k_test_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xai-|aiza|ya29\.|hf_|npm_|gsk_|pypi-|a[ks]ia|eyj)"
    r"[\w.-]{16}|bearer |://| -u| --user|private key|password[> ]"
)
_may_name_a_secret, _may_have_a_shape = _finder(_NAME_HINT), _finder(_SHAPE_HINT)
_may_have_a_key = _finder(
    r"private key|(sk-|k_live_|gh[pousr]_|_pat_|glpat-|xox\w-|xai-|hf_|npm_|gsk_|aiza|akia)[\w-]{16}"
)
_may_assign_a_key = _finder(
    rf"""(({_WORDS})[\w"'\]-]*[ \t]*[:=]|--[\w-]*({_WORDS})|bearer |://[\w.%+-]*:| -u| --user)[\t -~]*[a-z0-9]{{16}}"""
)
_may_hold_a_secret = _finder(rf"{_WORDS}|{_SHAPE_HINT}|\\")  # An escape could hide a known one.


def plain_name(name: str) -> str:
    """The same for `apiKey`, `API_KEY` and `--api-key`."""
    return name.replace("_", "").replace("-", "").replace(" ", "").lower()


@lru_cache(maxsize=4096)
def is_secret_name(name: str, declared: frozenset[str]) -> bool:
    """`declared` has the plain names of the fields that a schema marks as secret."""
    plain = plain_name(name)
    return plain in declared or bool(_SECRET_NAME.search(plain) or _SECRET_VARIABLE.search(name))


def is_harmless(json_text: str, known: Iterable[str]) -> bool:
    """A quick look at a whole value. True only if no name or text in it could be a secret's."""
    for secret in known:
        if secret[:_KNOWN_PREFIX] in json_text:
            return False
    return not _may_hold_a_secret(json_text)


def redact(text: str, limit: int, declared: frozenset[str], known: Iterable[str]) -> str:
    """The first `limit` characters, without secrets. `known` are secrets to look for as they are."""
    window = text[: limit + _LOOKAHEAD]
    if not window.isascii():
        window = window.encode(errors="replace").decode()  # A lone surrogate can be neither searched nor written.
    spans: list[Span] = []
    for secret in known:
        if secret[:_KNOWN_PREFIX] in window:
            spans += _occurrences(window, secret)
    spans += _recognised(window, declared)
    if not spans:
        return window[:limit]
    pieces, position = [], 0
    for start, end in sorted(spans):
        if position <= start < min(end, limit):
            pieces += [window[position:start], REDACTED]
            position = end
        elif start < position:
            position = max(position, end)
    return "".join(pieces) + window[position:limit]


def secrets_in(text: str) -> list[str]:
    """The values that `redact` would recognise by their names and shapes."""
    return [text[start:end] for start, end in _recognised(text, frozenset())]


def key_spans(text: str) -> list[Span]:
    """Where the text has a private key, or a key of a well-known service."""
    found = _KEY.finditer(text) if _may_have_a_key(text) else ()
    return [match.span() for match in found if not _PLACEHOLDER.search(match[0][:64])]


def assigned_keys(text: str) -> Iterator[tuple[int, str]]:
    """Each generated value that code or an asset gives to a secret's name or logs in with, and its line from 1."""
    for number, line in enumerate(text.split("\n") if _may_assign_a_key(text) else (), 1):
        for start, end in _recognised(line, frozenset()) if _may_assign_a_key(line) else ():
            is_literal = re.fullmatch(r"[\w+/=.~:-]+", value := line[start:end]) and not _PLACEHOLDER.search(value)
            if is_literal and any(map(is_random, re.findall(r"[A-Za-z0-9]{16,}", value))):
                yield number, value


def is_random(word: str) -> bool:
    """Whether it looks generated: one long word, in which letters and digits take turns."""
    return len(word) >= 12 and " " not in word and len(re.findall(r"[A-Za-z][_-]?\d|\d[_-]?[A-Za-z]", word)) >= 2


def _recognised(text: str, declared: frozenset[str]) -> list[Span]:
    spans = list(_named_values(text, declared)) if declared or _may_name_a_secret(text) else []
    if _may_have_a_shape(text):
        for pattern in _SHAPES, _URL_CREDENTIALS, _CURL_USER, _PASSWORD, _PEM:
            spans += (match.span(match.lastindex or 0) for match in pattern.finditer(text))
    return spans


def _occurrences(text: str, secret: str) -> Iterator[Span]:
    end = 0
    while (start := text.find(secret[:_KNOWN_PREFIX], end)) >= 0:
        end = start + len(os.path.commonprefix([secret, text[start : start + len(secret)]]))  # noqa: RUF071
        yield start, end


def _named_values(text: str, declared: frozenset[str]) -> Iterator[Span]:
    """The values in `NAME=value`, `"name": "value"`, `Name: value`, `--name value` and `?key=value`."""
    yield from (each.span(2) for each in _LISTED_OPTION.finditer(text) if is_secret_name(each[1][-64:], declared))
    position = 0
    for pair in _NAME.finditer(text):
        name, only_a_space = pair.groups()
        if (only_a_space and not name.startswith("--")) or pair.end() <= position:
            continue
        in_query = text[pair.start() - 1 : pair.start()] in ("?", "&") and plain_name(name) in _SECRET_IN_QUERY
        if not (in_query or is_secret_name(name[-64:], declared)):
            continue
        is_header = name.lower().endswith(("authorization", "cookie")) and ":" in pair[0]
        value = _QUOTED.match(text, pair.end()) or (_HEADER_VALUE if is_header else _BARE).match(text, pair.end())
        if value and value.lastindex:
            position = value.end()
            if not _NOT_A_VALUE.fullmatch(value[value.lastindex]):
                yield value.span(value.lastindex)
