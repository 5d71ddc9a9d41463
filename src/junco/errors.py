"""The one error that users see."""

from importlib.util import find_spec


class JuncoError(ValueError):
    """Bad input. The message is one line that names the cause and, where there is one, the fix."""


def require_extra(extra: str, purpose: str, *modules: str, instead: str = "") -> None:
    """Refuse `purpose` unless these top-level modules of an extra are installed.

    >>> require_extra("lab", "this", "json", "absent", instead="add --fast")
    Traceback (most recent call last):
    junco.errors.JuncoError: this needs junco's `lab` extra: pip install ".[lab]" in a clone, or add --fast
    """
    if not all(map(find_spec, modules)):
        advice = f'pip install ".[{extra}]" in a clone' + f", or {instead}" * bool(instead)
        raise JuncoError(f"{purpose} needs junco's `{extra}` extra: {advice}")
