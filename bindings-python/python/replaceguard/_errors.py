"""The one exception class."""

import json
from collections.abc import Callable

from . import _native


class ReplaceguardError(Exception):
    """Nothing could be judged or guarded. `code` is stable, such as `bad-input` or `misuse`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def native[T](call: Callable[..., T], *arguments: object) -> T:
    try:
        return call(*arguments)
    except _native.NativeError as error:
        raise ReplaceguardError(**json.loads(str(error))) from None
