"""The three questions that need no running engine."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, cast

from . import _native
from ._errors import ReplaceguardError, native
from .types import ProviderDiff, Report, Sequence

type Path = str | os.PathLike[str]
type Plan = Path | bytes | Mapping[str, Any] | list[Any]


def check(
    plan: Plan,
    *,
    state: Path | None = None,
    config: Path | None = None,
    stack: str | None = None,
    allow: str | Iterable[str] = (),
) -> Report:
    """Judges a plan, given as a path, as text or as a parsed object. A block is a result: read `verdict`.

    `state` is the path of a `pulumi stack export`, `config` that of the policy file, and `allow` has approval codes.
    """
    codes = [allow] if isinstance(allow, str) else list(allow)
    return cast(Report, _ask("check", plan, _options(state=state, config=config, stack=stack, allow=codes)))


def safe_order(plan: Plan, *, state: Path | None = None, config: Path | None = None) -> Sequence:
    """The safe order of each replacement in a plan, and the stages of the whole."""
    return cast(Sequence, _ask("safe_order", plan, _options(state=state, config=config)))


def diff_provider(
    package: str, old: Mapping[str, Any] | str, new: Mapping[str, Any] | str, *, config: Path | None = None
) -> ProviderDiff:
    """Whether two configs of a provider point at the same system. Each is a mapping, or JSON or YAML text."""
    texts = [side if isinstance(side, str) else _json(side) for side in (old, new)]
    return cast(ProviderDiff, json.loads(native(_native.diff_provider, package, *texts, _options(config=config))))


def _ask(question: str, plan: Plan, options: str) -> object:
    given = plan if isinstance(plan, str | bytes | os.PathLike) else _json(plan).encode()
    return json.loads(native(_native.ask, question, given, options))


def _json(value: object) -> str:
    try:
        return json.dumps(dict(value) if isinstance(value, Mapping) else value, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError) as error:
        raise ReplaceguardError("bad-input", f"the argument is not JSON data: {error}") from None


def _options(**options: object) -> str:
    return json.dumps(options, default=os.fspath)
