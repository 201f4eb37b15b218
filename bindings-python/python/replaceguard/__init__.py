"""Stops infrastructure replacements that nobody asked for."""

from . import _deployment
from ._calls import STATEFUL, Stateful, assert_no_replace, safe_provider
from ._errors import ReplaceguardError
from ._questions import check, diff_provider, safe_order
from .types import Finding, ProviderDiff, Report, Sequence

__all__ = [
    "STATEFUL",
    "Finding",
    "ProviderDiff",
    "ReplaceguardError",
    "Report",
    "Sequence",
    "Stateful",
    "assert_no_replace",
    "check",
    "diff_provider",
    "safe_order",
    "safe_provider",
]

# The state has to be read before the program's first invoke, which can come long before its first call.
_deployment.start_at_import()
