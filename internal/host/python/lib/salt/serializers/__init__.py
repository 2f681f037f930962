"""Values as text, read and written by brine as file.serialize does it."""

from __future__ import annotations

from typing import Any

from salt.exceptions import CommandExecutionError, SaltException, SaltRenderError
from salt.modules import built_in
from salt.utils.stringutils import to_str


class DeserializationError(SaltRenderError):
    """The text is not in the format."""


class SerializationError(SaltException):
    """The format cannot hold the value."""


class Format:
    def __init__(self, name: str) -> None:
        self._name = name

    def serialize(self, obj: Any, **options: Any) -> Any:
        try:
            return built_in("slsutil", "serialize")(self._name, obj, **options)
        except (CommandExecutionError, TypeError) as error:
            raise SerializationError(error) from None

    def deserialize(self, stream_or_string: Any, **options: Any) -> Any:
        text = to_str(stream_or_string.read() if hasattr(stream_or_string, "read") else stream_or_string)
        try:
            return built_in("slsutil", "deserialize")(self._name, text, **options)
        except CommandExecutionError as error:
            raise DeserializationError(error) from None
