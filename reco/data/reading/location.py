"""Where data lies. A URL may hold a password or a signature, which nothing may show."""

import os
import re
from pathlib import PurePath
from urllib.parse import unquote

from pydantic import Secret

from reco.errors import InputError

_URL = re.compile(r"[A-Za-z][\w+.-]+://")
_URL_IN_TEXT = re.compile(_URL.pattern + r"[^\s'\"]+")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]+:/+")  # A path-like type leaves one slash of the two.
_PASSWORD_PAIR = re.compile(r"(?i)\b((?:password|pwd) ?= ?)('[^']*'|[^\s;&]+)")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SHORTEST_SECRET = 3


class Location(Secret[str]):
    """A path, a glob or a URL. It prints and serialises without credentials."""

    def _display(self) -> str:
        return without_secrets(self.get_secret_value())

    @property
    def address(self) -> str:
        """The whole text, with each `${NAME}` taken from the environment."""
        try:
            return _VARIABLE.sub(lambda name: os.environ[name[1]], self.get_secret_value())
        except KeyError as name:
            raise InputError(f"{self} needs the environment variable {name}.") from None

    @property
    def is_url(self) -> bool:
        return bool(_URL.match(self.address))

    @property
    def name(self) -> str:
        """How messages refer to it."""
        return str(self) if _SCHEME.search(str(self)) else PurePath(str(self)).name or str(self)

    def error(self, cause: BaseException, verb: str = "read") -> InputError:
        """A library's complaint about this location, less the secrets that it may repeat."""
        message = scrubbed(str(cause)) or type(cause).__name__
        for secret in sorted(_secrets(self.address), key=len, reverse=True):
            message = message.replace(secret, "***")
        return InputError(f"{self.name} cannot be {verb}: {message.strip()}")


def without_secrets(text: str) -> str:
    """A URL less its user, password and query. Other text stays as it is."""
    text = _PASSWORD_PAIR.sub(r"\1***", text)
    scheme = _SCHEME.search(text)
    if scheme is None:
        return text
    head, rest = text[: scheme.end()], text[scheme.end() :]
    if re.match(r"[^:@]*/[^?#]*@", rest):  # An @ in the path.
        return head + re.split("[?#]", rest)[0]
    if "?" in rest.rpartition("@")[0]:  # Either side of the @ could be the secret.
        return f"{head}***"
    return head + re.split("[?#]", rest.rpartition("@")[2])[0]


def scrubbed(message: str) -> str:
    return _URL_IN_TEXT.sub(lambda url: without_secrets(url[0]), message)


def _secrets(address: str) -> set[str]:
    rest = address.partition("://")[2]
    password = rest.rpartition("@")[0].partition(":")[2]
    # A parser that trips over an unescaped character repeats pieces of the password.
    pieces = {password, *re.split(r"[@:/?#]", password)}
    pieces |= {pair.split("=", 1)[-1] for pair in rest.partition("?")[2].split("&")}
    spellings = pieces | {unquote(piece) for piece in pieces}
    return {piece for piece in spellings if len(piece) >= _SHORTEST_SECRET}
