"""A published work, for the methods section of a report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Citation:
    """`key` is how a sentence cites it, and `text` its entry in the references."""

    key: str
    text: str

    def __str__(self) -> str:
        return self.key
