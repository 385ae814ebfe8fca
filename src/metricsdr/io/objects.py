"""A file of objects that serve as one predictor."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from metricsdr.core.errors import InputError, Option, listing, require_choice
from metricsdr.io.responses import response_and_source
from metricsdr.io.source import Source
from metricsdr.spaces.base import Response

_OPTIONS = "value", "time", "part", "weight", "bins", "transposed", "edge_order", "metric"
_EXAMPLE = "height=curve:visits.csv:value=cm,time=day"


@dataclass(frozen=True)
class ObjectFile:
    kind: str
    path: str
    options: Mapping[str, str]  # of read_response

    @classmethod
    def of(cls, text: str) -> Self:
        """From KIND:FILE, or KIND:FILE:OPTION=VALUE,OPTION=VALUE."""
        if not (found := re.fullmatch(r"([^:]+):(.+?)(?::([\w-]+=.*))?", text)):
            raise InputError(Option("object"), " has no kind; write it as in weather=curve:w.csv.")
        kind, path, settings = found.groups("")
        given = re.findall(r"([\w-]+)=(.*?)(?:,(?=[\w-]+=)|$)", settings)
        options = {name.replace("-", "_"): value for name, value in given}
        for name in options:
            require_choice("An option of --object", name, _OPTIONS)
        return cls(kind.lower(), path, options)

    def __str__(self) -> str:
        settings = ",".join(f"{name}={value}" for name, value in self.options.items())
        return ":".join(filter(None, [self.kind, self.path, settings]))

    def read(self, id: str, shared: Mapping[str, Any]) -> tuple[Response, Source]:
        try:
            return response_and_source(self.path, self.kind, id, **shared, **self.options)
        except InputError as error:
            raise InputError(
                error,
                f" For an object, {listing(_OPTIONS, len(_OPTIONS))} follow its file, as a long "
                "table's do in ",
                Option("object", _EXAMPLE),
                ". For other options, save its matrix with metricsdr distances.",
            ) from error
