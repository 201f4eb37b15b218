"""The two calls that a Pulumi program makes."""

import enum
from collections.abc import Iterable
from typing import Final, overload

lazy import pulumi

from . import _deployment
lazy from . import _sdk


class Stateful(enum.Enum):
    """The type of `STATEFUL`."""

    STATEFUL = "stateful"


STATEFUL: Final = Stateful.STATEFUL
"""Every type that holds data, an address or an identity."""


class _WholeStack:
    """The default argument. It is not None, so that a variable that is None by mistake is an error."""


_WHOLE_STACK = _WholeStack()


@overload
def assert_no_replace[R: pulumi.Resource](
    target: R, *, exclude: Iterable[str] = ..., guard_deletes: bool = ...
) -> R: ...
@overload
def assert_no_replace(
    target: str | Stateful = ..., *, exclude: Iterable[str] = ..., guard_deletes: bool = ...
) -> None: ...
def assert_no_replace(
    target: object = _WHOLE_STACK, *, exclude: Iterable[str] = (), guard_deletes: bool = True
) -> object:
    """Stops any replacement of a resource, a component, a type pattern, `STATEFUL` or, by default, the whole stack.

    Returns the resource or component. `exclude` has patterns to leave out; what is named itself stays guarded.
    With `guard_deletes=False`, removals pass and a plain `pulumi destroy` works.
    """
    patterns = [exclude] if isinstance(exclude, str) else list(exclude)
    message: dict[str, object] = {"call": "assert_no_replace", "exclude": patterns, "guard_deletes": guard_deletes}
    if target is STATEFUL:
        message["stateful"] = True
    elif isinstance(target, str):
        message["pattern"] = target
    elif target is not _WHOLE_STACK:
        _deployment.call(message, _sdk.expect_resource(target, "assert_no_replace", provider=False))
        return target
    _deployment.call(message)
    return None


@overload
def safe_provider[R: pulumi.Resource](provider: R, *, target: pulumi.Input[str] | None = ...) -> R: ...
@overload
def safe_provider() -> None: ...
def safe_provider(provider: object = _WHOLE_STACK, *, target: pulumi.Input[str] | None = None) -> object:
    """Lets a provider's credentials change in place, and stops it from pointing at another system.

    Takes a provider, a component that makes providers or, by default, all of them, and returns its argument.
    `target` is your own word for which system it is, such as an account id. It is remembered from run to run.
    """
    resource = None
    if provider is not _WHOLE_STACK:
        resource = _sdk.expect_resource(provider, "safe_provider", provider=True)
    _deployment.call({"call": "safe_provider"}, resource, target)
    return resource
