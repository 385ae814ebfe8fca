"""The library's messages in the command line's terms, printed safely."""

import re
import sys
from typing import TextIO

_VALUED = (
    "bins|categorical|columns|date_order|decimal|edges|encoding|exclude|groups|id|kind|metric|part"
    "|numeric|time|transposed|value|weight"
)
_REWORDINGS = (
    (r"tokens=\{(['\"])(.*?)\1: '?(NUMBER|missing)'?\}", r"--token \1\2=\3\1"),
    (r"\bdirected=False", "--undirected"),
    (r"\bfrom_start=(True)?", "--from-start"),
    (r"\b(directed|drop_missing|drop_unmatched)=True", r"--\1"),
    (rf"(?<![\w'\"-])({_VALUED})='([\w.,-]+)'", r"--\1 \2"),
    (rf"(?<![\w'\"-])({_VALUED})=(?=['\"A-Z])", r"--\1 "),
    (rf"(?<![\w'\"-])({_VALUED})=(?=[ ,.])", r"--\1"),
    (r"--(date|drop)_", r"--\1-"),
    (r"\b(Aitchison|Diffusion)\((\w+=[\d.]+)\)", lambda m: f"--metric {m[1].lower()}:{m[2]}"),
    (r"\b([Uu]se) (Vector|Network|Covariance)s\b", lambda m: f"{m[1]} --kind {m[2].lower()}"),
    (r",? or fit a Surrogate estimator with shrinkage='auto'", " (see --columns and --exclude)"),
    (r"(constant.*)\. Drop (it|them)\.", r"\1. Leave \2 out with --exclude."),
    (r"\bn_components\b", "--dims"),
    (r"\bn_jobs\b", "--jobs"),
    (r", -1 for all cores, or None", ", or -1 for all cores"),
    (r" \(NaN\)", ""),
)
# Terminals obey these, and users' files may hold them.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def reworded(message: str) -> str:
    for pattern, replacement in _REWORDINGS:
        message = re.sub(pattern, replacement, message)
    return message


def show(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    plain = _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
