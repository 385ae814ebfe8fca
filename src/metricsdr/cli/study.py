"""The options of analyze, by what they describe."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from metricsdr.cli import options as opt
from metricsdr.cli.declaring import names, numbers, option, pairs
from metricsdr.cli.options import Text, Texts
from metricsdr.core.errors import InputError, Option, require_choice

role = partial(option, panel="Predictors")
ties = partial(option, panel="How the subjects depend on one another")
fit = partial(option, panel="Analysis")
words = partial(option, panel="Names in the report")


@dataclass(frozen=True)
class Columns:
    """The part that each column plays."""

    columns: Annotated[Texts, role("--columns", "A,B", "The predictors; else all.")] = None
    categorical: Annotated[Texts, role("--categorical", "A,B", "Columns of labels.")] = None
    numeric: Annotated[Texts, role("--numeric", "A,B", "Columns of quantities.")] = None
    adjust: Annotated[Texts, role("--adjust", "A,B", "Confounders to hold fixed.")] = None
    join: opt.Join = None
    object: Annotated[
        Texts, role("--object", "NAME=KIND:FILE", "A predictor; if long, add :value=A,time=B.")
    ] = None
    drop_unmatched: Annotated[
        bool, role("--drop-unmatched", None, "Leave out ids found in one file only.")
    ] = False
    impute: Annotated[
        bool, role("--impute", None, "Impute missing predictors; else leave those out.")
    ] = False
    leave_out: Annotated[Texts, role("--leave-out", "ID,ID", "Subjects to leave out.")] = None
    groups: Annotated[Texts, ties("--groups", "A,B", "Units with many rows: site,person.")] = None
    sample_weight: Annotated[Text, ties("--sample-weight", "COLUMN", "A survey's weights.")] = None
    strata: Annotated[Text, ties("--strata", "COLUMN", "Its strata; groups are its units.")] = None
    dates: Annotated[Text, ties("--dates", "COLUMN", "When; else the ids, if dates.")] = None
    date_format: Annotated[Text, ties("--date-format", "FORM", "Theirs, such as %Y%m.")] = None
    independent: Annotated[
        bool, ties("--independent", None, "Rows are independent, though the ids are dates.")
    ] = False
    coordinates: Annotated[
        Text, ties("--coordinates", "X,Y", "Where. For degrees, longitude=X,latitude=Y.")
    ] = None
    labels: Annotated[Text, words("--labels", "COLUMN", "What to call each subject.")] = None
    time_points: Annotated[
        Text, opt.layout("--time-points", "COLUMN", "The length of the scan behind each matrix.")
    ] = None
    response_id: Annotated[
        Text, opt.layout("--response-id", "COLUMN", "Its ids, if named otherwise.")
    ] = None
    response_columns: Annotated[
        Texts, opt.layout("--response-columns", "A,B", "Its measurements; * is any text.")
    ] = None
    response_exclude: Annotated[
        Texts, opt.layout("--response-exclude", "A,B", "Columns to ignore in this file only.")
    ] = None

    def objects(self) -> dict[str, Any]:
        from metricsdr.io.objects import ObjectFile

        given = pairs(self.object, "object", "weather=curve:weather.csv")
        return {name: ObjectFile.of(text) for name, text in given}

    def files(self) -> list[str]:
        return [*(self.join or ()), *(file.path for file in self.objects().values())]

    def keywords(self) -> dict[str, Any]:
        """Those of read_study."""
        if self.dates and self.independent:
            raise InputError("Give either ", Option("dates"), " or ", Option("dates", False), ".")
        lists = "columns", "categorical", "numeric", "adjust", "groups", "coordinates", "leave_out"
        single = "dates", "date_format", "labels", "time_points", "drop_unmatched", "response_id"
        return (
            {
                it: names(getattr(self, it))
                for it in (*lists, "response_columns", "response_exclude")
            }
            | {it: getattr(self, it) for it in (*single, "sample_weight", "strata")}
            | {"impute": self.impute, "join": self.join or (), "objects": self.objects()}
        )


@dataclass(frozen=True)
class Model:
    formula: Annotated[Text, fit("--formula", "TEXT", "The effects, such as dose * sex.")] = None
    also_metric: Annotated[
        Texts, fit("--also-metric", "NAME", "One more metric for the tests. Repeatable.")
    ] = None
    linear: Annotated[bool, fit("--linear", None, "Take every effect to be linear.")] = False
    reference: Annotated[
        Texts, fit("--reference", "FACTOR=LEVEL", "The level to compare with. Repeatable.")
    ] = None
    focus: Annotated[Texts, fit("--focus", "A,B", "The predictors of interest.")] = None
    skip: Annotated[Texts, fit("--skip", "A,B", "Steps to leave out, such as prediction.")] = None
    sensitivity: Annotated[
        bool, fit("--sensitivity", None, "Refit under other metrics and methods.")
    ] = False
    no_rarefying: Annotated[
        bool, fit("--no-rarefying", None, "Never subsample counts or samples to equal sizes.")
    ] = False
    range: Annotated[
        Texts, fit("--range", "LOW,HIGH", "Estimate time in this range. Repeatable.")
    ] = None
    method: Annotated[str, fit("--method", "NAME", "auto, sparse, sa-ols and so on.")] = "auto"
    dims: Annotated[str, fit("--dims", "N", "The number of directions; else auto.")] = "auto"
    seed: opt.Seed = 0

    def keywords(self) -> dict[str, Any]:
        """Those of metricsdr.analyze."""
        from metricsdr.reduction.methods import METHODS

        require_choice("--method", self.method.lower(), METHODS)
        if self.dims != "auto" and not (self.dims.isdecimal() and int(self.dims) > 0):
            raise InputError(Option("dims"), f" is {self.dims!r}; give 1 or more, or auto.")
        ranges = [numbers(text, "ranges", "70,180") for text in self.range or ()]
        if any(len(ends) != 2 for ends in ranges):
            raise InputError(Option("ranges"), " takes two ends, as in 70,180 or 250,inf.")
        return {
            "ranges": ranges or None,
            **({"formula": self.formula} if self.formula else {}),
            "linear": self.linear,
            "metrics": self.also_metric or (),
            "reference": dict(pairs(self.reference, "reference", "arm=placebo")),
            "focus": names(self.focus),
            "skip": names(self.skip),
            "sensitivity": self.sensitivity,
            "method": self.method,
            "dims": None if self.dims == "auto" else int(self.dims),
            "random_state": self.seed,
        }


@dataclass(frozen=True)
class Names:
    title: Annotated[Text, words("--title", "TEXT", "The title of the report.")] = None
    name: Annotated[Text, words("--name", "TEXT", "What was measured, such as glucose.")] = None
    unit: Annotated[Text, words("--unit", "TEXT", "Its unit, such as mg/dL.")] = None
    axis: Annotated[Text, words("--axis", "TEXT", "The axis of curves, such as hour.")] = None
    nodes: Annotated[Text, words("--nodes", "FILE:COLUMN", "The names of the nodes.")] = None
    blocks: Annotated[Text, words("--blocks", "FILE:COLUMN", "Their larger structures.")] = None
    sides: Annotated[Text, words("--sides", "L,R", "The hemispheres that share them.")] = None

    def reading(self) -> list[str]:
        """The options for every file that these files have a use for."""
        return ["encoding"] if self.nodes or self.blocks else []

    def keywords(self, Y: Any, encoding: Text) -> dict[str, Any]:
        """Those of metricsdr.analyze."""
        from metricsdr.io.nodes import read_nodes

        if self.sides and not self.reading():
            raise InputError(
                Option("sides"), " repeats the names in ", Option("nodes"), ". Add that."
            )
        if self.axis and not hasattr(Y, "times"):
            raise InputError(Option("axis"), " names the times of curves. Leave it out.")
        given = {
            it: text for it in ("title", "name", "unit", "axis") if (text := getattr(self, it))
        }
        present, sides = getattr(Y, "nodes", ()), names(self.sides)
        for it in ("nodes", "blocks"):
            if named := getattr(self, it):
                given[it] = read_nodes(named, present, sides, encoding=encoding)
        return given
