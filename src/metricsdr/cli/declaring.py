"""How options are declared, in groups that several commands share."""

import inspect
import re
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

import typer

from metricsdr.core.errors import InputError, Option

FLAGS: set[str] = set()  # all that have been declared


def option(name: str, metavar: str | None, help: str, panel: str | None = None, **more: Any) -> Any:
    FLAGS.update(name.split("/"))
    more.setdefault("show_default", False)
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel=panel, **more)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees each field of a dataclass parameter as an option of the command's own."""
    own = inspect.signature(command).parameters
    types: dict[str, Any] = {name: it.annotation for name, it in own.items()}
    groups = {name: types[name] for name, it in own.items() if is_dataclass(it.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def expanded(**given: Any) -> None:
        built = {
            name: groups[name](**{it: given.pop(it) for it in fields[name]}) for name in groups
        }
        command(**given, **built)

    flat = [it for name in own for it in fields.get(name, {name: own[name]}).values()]
    keywords = [it.replace(kind=inspect.Parameter.KEYWORD_ONLY) for it in flat]
    vars(expanded)["__signature__"] = inspect.Signature(keywords)
    expanded.__annotations__ = {it.name: it.annotation for it in flat}
    return expanded


def names(given: list[str] | str | None) -> list[str]:
    """A list may be given in pieces, so that a remedy adds to what is on the line already."""
    text = given if isinstance(given, str) else ",".join(given or ())
    return [name.strip() for name in text.split(",") if name.strip()]


def numbers(given: str | None, name: str, example: str = "0,5,10") -> list[float]:
    try:
        return list(map(float, names(given)))
    except ValueError:
        raise InputError(Option(name), f" takes numbers, as in {example}.") from None


def pairs(given: list[str] | None, name: str, example: str) -> list[tuple[str, str]]:
    """The two sides of each KEY=VALUE. Only a token, such as <=5, may hold an equals sign."""
    split = str.rpartition if name == "token" else str.partition
    found = [split(text, "=")[::2] for text in given or ()]
    if not all(key.strip() and value.strip() for key, value in found):
        raise InputError(Option(name), f" is {' '.join(given or ())!r}; write it as in {example}.")
    return [(key.strip(), value.strip()) for key, value in found]


def condition(text: str) -> tuple[str, str]:
    """The column with any comparison but equality, and the value. Either may hold < or >."""
    found = re.fullmatch(
        r"([^=]+?)(?:([<>!]=)|==?)(.+)" if "=" in text else "(.+?)([<>])(.+)", text
    )
    if not (found and found[1].strip() and found[3].strip()):
        raise InputError(
            Option("where"), f" is {text!r}; write it as in visit=baseline or 'age>=70'."
        )
    return found[1].strip() + (found[2] or ""), found[3].strip()
