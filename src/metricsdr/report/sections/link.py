"""Is there a link, and how strong is it?"""

from collections.abc import Iterator

from metricsdr.core.citations import Citation
from metricsdr.model.constants import LEVEL
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import count, found_share, p_is, percent, series, span

_LARGE_LOSS = 0.05  # of the variation


def _association(record: Record) -> Facts | None:
    if (test := record.association) is None:
        return None
    return {
        "pvalue": test.pvalue,
        "method": test.method,
        "least": test.least_pvalue,
        "view": test.view,
    }


def _undeclared_dependence(record: Record) -> str | None:
    test = record.association or record.tests
    return record.reason(test.caution) if test and test.caution else None


def _prediction(record: Record) -> Facts | None:
    if (result := record.prediction) is None:
        return None
    return {
        "held_out_r2": result.all_predictors,
        "held_out_r2_of_directions": result.directions,
        "n_subjects": result.n_subjects,
        "n_folds": result.n_folds,
        "metric": result.metric.name,
    }


def headline(record: Record, facts: Facts) -> str:
    return facts["undeclared_dependence"] or _verdict(record, facts)


def _verdict(record: Record, facts: Facts) -> str:
    noun, study = record.noun, record.study
    predictors = study.predictors[0] if len(study.predictors) == 1 else "the predictors"
    if record.association is None:
        return f"Whether the {noun} vary with {predictors} was not tested."
    fixed = f", with {series(study.confounders)} held fixed" if study.confounders else ""
    test = f"{fixed} ({p_is(record.association.pvalue)})"
    if record.status == "none":
        return f"No association was found between the {noun} and {predictors}{test}."
    clear = record.screened_predictors if record.screen else record.clear_terms
    leading = clear[:3] if len(study.predictors) > 1 else []
    how = "most of all" if leading == list(record.ranking.index[: len(leading)]) else "most clearly"
    named = f", {how} with {series(leading)}" if leading else ""
    return f"The {noun} vary with {predictors}{test}{named}."


def _details(record: Record, facts: Facts) -> Iterator[str]:
    if facts["undeclared_dependence"]:
        yield f"Everything below takes the rows to be independent. {_verdict(record, facts)}"
    if record.status == "none":
        size = count(record.n_groups or len(record.Y), "group" if record.n_groups else "subject")
        yield (
            f"This does not show that there is no link: {size} may be too few to see a weak one, "
            f"and the {record.Y.metric.name} metric may miss what changes."
        )
    elif (effects := facts["effects"]) and not record.is_screened:
        who = "It accounts" if len(record.study.predictors) == 1 else "Together they account"
        interval = f"95% interval {span(effects['r2_interval'])}"
        net = f", or {percent(max(effects['adjusted_r2'], 0))} net of chance" * effects["linear"]
        share = found_share(effects["r2"], effects["r2_interval"][1])
        yield f"{who} for {share} of the variation{net} ({interval})."
        if share != percent(effects["r2"]) and record.association:
            yield (
                f"The share is that of the {record.Y.metric.name} metric, net of chance. The test "
                f"also looks in other ways, and its strongest view was “{record.association.view}”."
            )


def _cautions(record: Record, facts: Facts) -> Iterator[str]:
    if record.status == "untested":
        yield "Without the overall test, any pattern below may be chance. Take it as description."


def _content(record: Record, facts: Facts) -> Facts:
    scores = facts["prediction"]
    loss = scores and max(scores["held_out_r2"], 0) - max(scores["held_out_r2_of_directions"], 0)
    content = {"directions_lose": loss and loss > _LARGE_LOSS and not record.study.confounders}
    if effects := facts["effects"]:
        found = found_share(effects["r2"], effects["r2_interval"][1])
        content["share"] = found if record.status == "found" else percent(effects["r2"])
    return content


def _methods(record: Record, facts: Facts) -> Iterator[str | Citation]:
    if test := record.association:
        yield f"Association was tested at the {100 * LEVEL:g}% level with {test.method}."
        if not record.request.linear:
            yield (
                "The statistic was the strongest of several views of the response, in every draw "
                f"alike; in the data it was the view “{test.view}”."
            )
    if result := record.prediction:
        yield (
            f"Held-out R² came from {result.n_folds}-fold cross-validation of {result.phrase}, on "
            f"{count(result.n_subjects, record.row_noun)}."
        )
        yield from result.citations


SECTION = Section(
    "link",
    "Link",
    facts={
        "association": _association,
        "undeclared_dependence": _undeclared_dependence,
        "prediction": _prediction,
    },
    details=_details,
    cautions=_cautions,
    content=_content,
    methods=_methods,
)
