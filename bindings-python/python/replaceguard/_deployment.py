"""Drives the native guard through one deployment. It decides nothing."""

import atexit
import contextlib
import json
import os
import signal
import sys
import threading
from types import FrameType
from typing import Any
lazy import asyncio  # This and Pulumi are slow to import, and `check` needs neither.

lazy import pulumi

from . import _native
from ._errors import ReplaceguardError, native
lazy from . import _sdk

# The language host takes this exit code to mean that the error has been shown already.
ALREADY_REPORTED = 32


class Deployment:
    def __init__(self, monitor: Any) -> None:
        self._inline = _sdk.is_inline()
        options = {"language": "python", "inline": self._inline, **_sdk.addresses(monitor)}
        self._guard = native(_native.Guard, json.dumps(options))
        self._targets: list[asyncio.Task[None]] = []
        self._is_blocked = False
        _sdk.intercept(monitor, self)
        if not self._inline:
            _sdk.after_program(self._exit_if_blocked)
            atexit.register(self._at_exit, _sdk.program_task())
            is_main_thread = threading.current_thread() is threading.main_thread()
            if is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                signal.signal(signal.SIGINT, self._on_interrupt)

    def send(self, **message: object) -> None:
        native(self._guard.send, json.dumps(message, default=repr))

    def send_or_stop(self, **message: object) -> None:
        """Sends a message from inside the SDK, where an error should end the program without a traceback."""
        try:
            self.send(**message)
        except ReplaceguardError as error:
            self._is_blocked |= error.code == "blocked"
            raise pulumi.RunError(error.message) from None

    def _exit_if_blocked(self) -> None:
        # Any earlier, this would stop the event loop while the engine waits for one of the program's transforms.
        if self._is_blocked:
            raise SystemExit(ALREADY_REPORTED)

    def _on_interrupt(self, number: int, frame: FrameType | None) -> None:
        """The engine interrupts a blocked program, which is ending anyway. A traceback would bury the finding."""
        # The interrupt can come before the refusal does.
        with contextlib.suppress(pulumi.RunError):
            self.send_or_stop(call="registration_failed")
        if not self._is_blocked:
            raise KeyboardInterrupt
        signal.signal(number, signal.SIG_DFL)

    def stop(self) -> None:
        if self._inline:
            self._guard.stop()

    def send_target(self, target: object) -> int:
        async def resolve(number: int, output: pulumi.Output[Any]) -> None:
            resolved: dict[str, object] = {"value": None}
            try:
                known, secret = await output.is_known(), await output.is_secret()
                resolved = {"value": await output.future(), "unknown": not known, "secret": secret}
            finally:
                # The guard remembers its own errors, and fails the run with them.
                with contextlib.suppress(ReplaceguardError):
                    self.send(call="target", target_id=number, **resolved)

        self._targets.append(asyncio.ensure_future(resolve(len(self._targets), pulumi.Output.from_input(target))))
        return len(self._targets) - 1

    def _at_exit(self, program: asyncio.Task[Any] | None) -> None:
        error = program.exception() if program and program.done() and not program.cancelled() else None
        try:
            if isinstance(error, SystemExit) and not error.code:
                self.send(call="exited_early")
        except ReplaceguardError as failure:
            print(failure, file=sys.stderr, flush=True)
            self._guard.stop()
            os._exit(ALREADY_REPORTED)
        self._guard.stop()


def current() -> Deployment | None:
    """The guard of the running program, started on first use. None under mocks."""
    monitor = _sdk.monitor()
    if monitor is None:
        return None
    # Inline programs that run at once each have a monitor of their own.
    if not hasattr(monitor, "replaceguard"):
        try:
            monitor.replaceguard = Deployment(monitor)
        except ReplaceguardError as error:
            monitor.replaceguard = error
    if isinstance(monitor.replaceguard, ReplaceguardError):
        raise monitor.replaceguard
    deployment: Deployment = monitor.replaceguard
    return deployment


def start_at_import() -> None:
    if "pulumi" not in sys.modules:
        return
    _sdk.track_parents()
    if _sdk.is_program_running():
        current()


def call(message: dict[str, object], resource: pulumi.Resource | None = None, target: object = None) -> None:
    deployment = current()
    if deployment is None:
        return
    if resource is not None:
        message["resource"] = _sdk.describe(resource)
    if target is not None:
        message["target_id"] = deployment.send_target(target)
    deployment.send(**message)
