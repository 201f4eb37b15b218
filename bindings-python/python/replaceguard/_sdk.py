"""Everything that touches private parts of the Pulumi SDK. If one is missing, the program fails."""

import asyncio
import contextlib
import gc
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import pulumi
from pulumi.runtime import settings

from ._errors import ReplaceguardError
lazy from ._deployment import Deployment

# The SDK links parents to children only. For each resource, this has the types of its ancestors and its own.
_lineages: weakref.WeakKeyDictionary[pulumi.Resource, list[str]] = weakref.WeakKeyDictionary()


@contextlib.contextmanager
def _private_parts() -> Iterator[None]:
    try:
        yield
    except AttributeError as error:
        message = f"replaceguard does not work with this Pulumi SDK ({error}). Upgrade both packages."
        raise ReplaceguardError("engine", message) from error


def is_program_running() -> bool:
    return settings.get_monitor() is not None and settings.get_root_resource() is not None


def monitor() -> Any:
    """The client of the engine's resource monitor, or None under mocks."""
    client = settings.get_monitor()
    if isinstance(client, pulumi.runtime.mocks.MockMonitor):
        return None
    if not is_program_running():
        raise ReplaceguardError(
            "misuse",
            "replaceguard was called outside a running Pulumi program, so it would guard nothing. Make the call in "
            "the program itself: not around an inline program, and not in a component provider. In a unit test, "
            "call pulumi.runtime.set_mocks() first.",
        )
    return client


def is_inline() -> bool:
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__") != "pulumi.automation._server":
        frame = frame.f_back
    return frame is not None


def program_task() -> asyncio.Task[Any] | None:
    try:
        return asyncio.current_task()
    except RuntimeError:
        return None


def addresses(client: Any) -> dict[str, str]:
    engine: Any = settings.get_engine()
    with _private_parts():
        # An SDK that never calls this has no gate at the end.
        _ = pulumi.runtime.stack._wait_for_shutdown
        return {
            "monitor": client.RegisterResource._channel.target().decode(),
            "engine": engine.Log._channel.target().decode(),
        }


def intercept(client: Any, deployment: Deployment) -> None:
    """Tells the guard of what reaches none of its callbacks."""
    with _private_parts():
        shut_down, read, add_transform = (
            client.SignalAndWaitForShutdown,
            client.ReadResource,
            client.RegisterStackTransform,
        )
        register = client.RegisterResource

    def gated_shut_down(request: object) -> object:
        try:
            deployment.send_or_stop(call="program_ended")
            try:
                return shut_down(request)
            finally:
                deployment.send_or_stop(call="engine_finished")
        finally:
            deployment.stop()

    def announced_read(request: Any) -> object:
        fields = {key: getattr(request, key) for key in ("type", "name", "parent", "provider", "id")}
        deployment.send_or_stop(call="reading", **fields)
        return read(request)

    def followed_add_transform(request: object) -> object:
        response = add_transform(request)
        deployment.send_or_stop(call="transform_added")
        return response

    class ExplainedRegister:
        """Stands in for the SDK's callable, whose attributes stay reachable."""

        def __call__(self, request: object) -> object:
            try:
                return register(request)
            except Exception:
                deployment.send_or_stop(call="registration_failed")
                raise

        def __getattr__(self, name: str) -> object:
            return getattr(register, name)

    client.RegisterResource = ExplainedRegister()
    client.SignalAndWaitForShutdown = gated_shut_down
    client.ReadResource = announced_read
    client.RegisterStackTransform = followed_add_transform


def after_program(action: Callable[[], None]) -> None:
    """Runs `action` once the SDK has stopped serving the program's callbacks, however the program ends."""
    stack: Any = pulumi.runtime.stack
    with _private_parts():
        shut_down = stack._shutdown_callbacks

    async def followed_shut_down() -> None:
        await shut_down()
        action()

    stack._shutdown_callbacks = followed_shut_down


def expect_resource(argument: object, function: str, *, provider: bool) -> pulumi.Resource:
    if provider and isinstance(argument, pulumi.ProviderResource | pulumi.ComponentResource):
        return argument
    if not provider and isinstance(argument, pulumi.Resource):
        return argument
    wanted = "a provider or a component" if provider else "a resource, a component, a type pattern or STATEFUL"
    hint = " For an Output, make the call inside its apply." if isinstance(argument, pulumi.Output) else ""
    raise ReplaceguardError("misuse", f"{function}() takes {wanted}, not {type(argument).__name__}.{hint}")


def track_parents() -> None:
    """Notes the lineage of each resource from now on, which spares `describe` a search of the heap."""
    # Each constructor calls this, and it returns before the SDK takes its costly stack trace.
    base: Any = pulumi.Resource
    with _private_parts():
        get_providers = base._get_providers
    if hasattr(get_providers, "replaceguard"):
        return

    def tracked(resource: pulumi.Resource, type_name: str, package: str | None, options: pulumi.ResourceOptions) -> Any:
        if options.parent is None:
            _lineages[resource] = [type_name]
        elif options.parent in _lineages:
            _lineages[resource] = [*_lineages[options.parent], type_name]
        return get_providers(resource, type_name, package, options)

    tracked.replaceguard = True  # type: ignore[attr-defined]
    base._get_providers = tracked


def describe(resource: pulumi.Resource) -> dict[str, object]:
    if not hasattr(resource, "_type"):
        message = "this is only a reference to a resource of a component in another process. Guard that component."
        raise ReplaceguardError("misuse", message)
    with _private_parts():
        if resource not in _lineages:
            track_parents()
            _find_lineages()
        return {"types": _lineages[resource], "name": resource._name}


def _find_lineages() -> None:
    # `type(...)`, because isinstance would wake lazy modules and proxies.
    resources: list[Any] = [found for found in gc.get_objects() if issubclass(type(found), pulumi.Resource)]
    parents = {id(child): parent for parent in resources for child in vars(parent).get("_childResources", ())}

    def lineage(resource: Any) -> list[str]:
        if resource is None:
            return []
        if "_type" not in vars(resource):
            # A parent in another process is known only by its URN.
            return str(pulumi.runtime.sync_await._sync_await(resource.urn.future())).split("::")[2].split("$")
        return [*lineage(parents.get(id(resource))), resource._type]

    _lineages.update((resource, lineage(resource)) for resource in resources if "_type" in vars(resource))
