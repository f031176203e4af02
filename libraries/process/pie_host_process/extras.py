"""The optional parts of an installation."""

from importlib.util import find_spec

from pie_contracts import PieError


def require_extra(code: str, extra: str, *modules: str) -> None:
    """Fail with `code` unless the modules are there. None is imported."""
    if missing := [module for module in modules if not find_spec(module)]:
        from pie_host_process import requirements  # Too slow for every worker's start.

        advice = requirements.install_advice(requirements.requirements_of(extra))
        raise PieError(code, f"This needs {', '.join(missing)}, from the `{extra}` extra. {advice}")
