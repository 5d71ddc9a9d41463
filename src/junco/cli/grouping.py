"""Let commands share a group of options, which reaches each as one argument."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pkgutil import resolve_name
from typing import Any, TypeAlias

Command: TypeAlias = Callable[..., None]


def taking(argument: str, dataclass: str, **options: Any) -> Callable[[Command], Command]:
    """The options that the user gave fill the fields of `dataclass`, which is imported only when the command runs."""

    def decorate(command: Command) -> Command:
        def run(**arguments: Any) -> None:
            given = {name: value for name in options if (value := arguments.pop(name)) is not None}
            command(**arguments, **{argument: resolve_name(dataclass)(**given)})

        own = [parameter for parameter in signature(command).parameters.values() if parameter.name != argument]
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=each) for name, each in options.items()
        ]
        run.__name__, run.__doc__, run.__annotations__ = command.__name__, command.__doc__, {}
        run.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
        return run

    return decorate
