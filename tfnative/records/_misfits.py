"""What to say when a record does not fit the features."""

from __future__ import annotations

import math

from tfnative._core import abi
from tfnative.records._chunks import Chunk
from tfnative.records._damage import ignore
from tfnative.records._features import (
    KIND_NAMES,
    Dense,
    FeatureList,
    Features,
    Ragged,
    kind_of,
    list_form,
)
from tfnative.records._inference import Survey, Use, noun

# How a record's lists break a form, and the form that would read both.
_Misfit = tuple[str, Ragged | None]


def _misfit(form: Dense | Ragged | None, use: Use | None, is_feature_list: bool) -> _Misfit | None:
    if use and use.lists:
        kind = KIND_NAMES[use.kind]
        if form is None:
            return "is not in the records that the features were inferred from", Ragged(kind)
        if use.kind != kind_of(form):
            return f"holds {kind}, not {KIND_NAMES[kind_of(form)]}", None
        for length in use.shortest, use.longest:
            if isinstance(form, Dense) and length != math.prod(form.shape):
                where = "a step of " if is_feature_list else ""
                return f"has {where}{length} values, not {math.prod(form.shape)}", Ragged(kind)
    if isinstance(form, Dense) and form.default is None:
        if not is_feature_list and use is None:
            return "is missing", Ragged(form.dtype)
        if use and use.has_gap:
            return "has a step with no list", Ragged(form.dtype)
    return None


def explain(record: Chunk, features: Features, flags: int) -> str:
    """The causes, and the features that would read the record."""
    inferred = bool(flags & abi.TFN_EXHAUSTIVE)
    survey = Survey(flags & abi.TFN_WITH_FEATURE_LISTS)
    survey.add(record, ignore)
    uses = survey.uses()
    forms = {(name, isinstance(f, FeatureList)): list_form(f) for name, f in features.items()}
    causes, wider = [], dict(features)
    for name, is_feature_list in {**forms, **(uses if inferred else {})}:
        form, use = forms.get((name, is_feature_list)), uses.get((name, is_feature_list))
        if (misfit := _misfit(form, use, is_feature_list)) is None:
            continue
        cause, fitting = misfit
        if fitting is None and use and not inferred:
            fitting = Ragged(KIND_NAMES[use.kind])
        if form is None and name in wider:
            cause = f"shares its name with a {noun(not is_feature_list)}"
        elif fitting is None:
            cause += ", so no one column can hold it"
            del wider[name]
        else:
            wider[name] = FeatureList(fitting) if is_feature_list else fitting
        causes.append(f"the {noun(is_feature_list)} {name!r} {cause}")
    if not causes and survey.conflict:
        return survey.conflict[1]
    cause = "; ".join(causes) or "it has a feature that is malformed or given twice"
    return f"{cause}. To read this record, pass features={wider}"
