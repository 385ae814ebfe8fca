"""The tests of a model with objects among its predictors."""

from dataclasses import replace

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.data.object_columns import objects_of
from metricsdr.data.predictors import as_frame
from metricsdr.inference.objects.holding import holding, whole_objects
from metricsdr.inference.objects.turning import turned
from metricsdr.model.constants import MAJOR_AXES
from metricsdr.model.evidence import Evidence, evidence, independent, pooled_evidence
from metricsdr.model.mixed_model import Model
from metricsdr.model.overall import overall_evidence
from metricsdr.model.terms import Term
from metricsdr.model.views import ONE_TERM, SCATTER


def term_evidence(model: Model, name: str) -> Evidence:
    """Of one term, given the others."""
    return _with_objects(model, evidence(model, [name]), [name])


def joint_evidence(model: Model) -> Evidence:
    """Of all the tested terms together, given the confounders."""
    model = holding(model, model.study.predictors)
    return _with_objects(model.under_null, overall_evidence(model), list(model.design.tested))


def _with_objects(model: Model, found: Evidence, names: list[str]) -> Evidence:
    """With the views of each whole object that these terms test, or whose groups' means they do."""
    views, tested = dict(found.views), set(names) & set(model.design.tested)
    for whole in whole_objects(model):
        for name in sorted({whole, f"between({whole})"} & tested):
            if (key := ("", name)) not in model.tested:
                model.tested[key] = [_turned_evidence(it, whole, name) for it in model.imputed]
            if all(each := model.tested[key]):
                views |= {
                    (link, f"{name}: {view.replace(ONE_TERM, 'parts or minor axes')}"): values
                    for (link, view), values in pooled_evidence(each).views.items()
                    if view not in ("metric", SCATTER)  # the leading axes have been seen
                }
    return replace(found, views=views)


def _turned_evidence(model: Model, whole: str, name: str) -> Evidence | None:
    design, study = model.design, model.study
    if not (residuals := _residuals(model, design.tested[name])).size:
        return None
    held = [term for term in design.written if whole not in term.uses]
    held = list(filter(design.is_confounder, held)) if model.is_null else held
    objects = objects_of(as_frame(study.table)[whole])
    other = turned(model, objects, frozenset([whole]), held, residuals)
    return evidence(other.under_null, list(other.study.predictors))


def _residuals(model: Model, term: Term) -> Floats:
    """The null model's leading axes, at the level of the groups or places that the term has."""
    null, strata = model.lacking([term]), model.design.strata
    left = null.residuals
    every = [*strata.groupings.values(), *(strata.fields.cells if strata.fields else [])]
    if sharing := [units for units in every if units.contain(term.values).all()]:
        left = min(sharing, key=lambda units: units.count).means(left)
    axes = np.linalg.svd(left - left.mean(axis=0), full_matrices=False)
    kept = axes.S[:MAJOR_AXES] > 1e-6 * np.sqrt(len(left))
    return independent(axes.U[:, :MAJOR_AXES][:, kept])
