"""One tree in Newick form, alone or in a NEXUS file. Underscores stay, as in tables of taxa."""

import re

_QUOTED = r"'(?:[^']|'')*+'"
_COMMENT = re.compile(rf"({_QUOTED})|\[[^\]\[]*+\]")
_STATEMENT = re.compile(rf"(?:{_QUOTED}|[^;'])++")
_STEP = re.compile(rf"([(,)])\s*+({_QUOTED}|[^(),:\[\]']*+)\s*+(?::([^(),]*+))?")


def branches(text: str) -> tuple[list[tuple[str, str, float]], bool | None]:
    """Each one's parent, child and length; and whether the tree is rooted, if the text says."""
    bare = _COMMENT.sub(r"\1", text).replace("\n", " ")
    statements = [it.strip() for it in _STATEMENT.findall(bare)]
    trees = [it[it.index("(") :] for it in statements if re.match(r"(?i)(u?tree\s[^(]*)?\(", it)]
    if len(trees) != 1:
        raise ValueError(f"it has {len(trees)} trees")
    table = "".join(it[9:] for it in statements if it.lower().startswith("translate"))
    names = dict(re.findall(rf"(?<![^\s,])([^\s,]++)\s++({_QUOTED}|[^,]++)", table))
    if stray := _STEP.sub("", trees[0]):
        raise ValueError(f"{stray[:20]!r} is out of place")
    found, above, steps = [], [], _STEP.findall(trees[0])
    for k, (sign, name, length) in enumerate(steps):
        above += [f"(node {k})"] * (sign == "(")
        if not above or (k + 1 == len(steps) and (sign, len(above)) != (")", 1)):
            raise ValueError("its parentheses do not match")
        # An inner node's label is a support value or a clade, and may repeat.
        child = above.pop() if sign == ")" else _unquoted(names.get(name.strip(), name).strip())
        if above and steps[k + 1][0] != "(":
            found.append((above[-1], child, float(length or "nan")))
        elif k + 1 < len(steps) and (sign == ")" or name or length):
            raise ValueError(f"a comma is missing or out of place after {len(found)} branches")
    mark = re.search(r"(?i)\[&([RU])\]", text)
    return found, None if mark is None else mark[1] in "Rr"


def _unquoted(name: str) -> str:
    return name[1:-1].replace("''", "'") if name.startswith("'") else name
