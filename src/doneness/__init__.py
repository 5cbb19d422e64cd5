"""Is this work really done? Each name below is imported at its first use, so that the program starts quickly."""

__version__ = "0.2.0"
__all__ = [
    "CheckResult",
    "CostReport",
    "DonenessError",
    "Finding",
    "InputError",
    "Result",
    "Standing",
    "check_attestation",
    "cost_report",
    "render_report",
    "verify_work",
]

TYPE_CHECKING = False  # Type checkers go by the name, and importing `typing` would slow every hook.
if TYPE_CHECKING:
    from doneness.api import (
        CheckResult,
        CostReport,
        DonenessError,
        Finding,
        InputError,
        Result,
        Standing,
        check_attestation,
        cost_report,
        render_report,
        verify_work,
    )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'doneness' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("doneness.api"), name)

    def __dir__():
        return [*__all__, "__version__"]
