"""A union's shape, which picks the member that loses the least of a value."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

from ._errors import Misfit
from ._shapes import Shape
from ._values import fields_of

#: Within the outermost union, what each one has made of each value, which is kept so that its id
#: stays taken. Without it, every level of a recursive union would double the work.
_outcomes: ContextVar[dict[tuple[int, int, str], tuple[Any, Any]]] = ContextVar("outcomes")


def union(members: list[Shape], hints: Sequence[Any]) -> Shape:
    kinds = [member.schema.get("type") for member in members]
    contested = sum(kind in (None, "object", "array") for kind in kinds) > 1
    pairs = list(zip(members, hints, strict=True))

    def choose(value: Any, path: str) -> Any:
        """Gives the converted value, or the `Misfit`."""
        misfits, fits = [], []
        # An instance goes to its own class first, though a base class would take it too.
        for member, hint in sorted(pairs, key=lambda pair: pair[1] is not type(value)):
            try:
                converted = member.convert(value, path)
            except Misfit as misfit:
                misfits.append(misfit)
                continue
            if not contested or hint is type(value) or not (lost := _lost(value, converted)):
                return converted
            fits.append((lost, converted))
        if fits:
            return min(fits, key=lambda fit: fit[0])[1]
        # A member that failed further in is the one that was meant.
        deeper = [misfit for misfit in misfits if misfit.details[0]["path"] != path]
        if deeper:
            return min(deeper, key=lambda misfit: len(misfit.details))
        return Misfit.at(path, ", or ".join(misfit.details[0]["message"] for misfit in misfits))

    def convert(value: Any, path: str) -> Any:
        outcomes = _outcomes.get(None)
        if not contested:
            outcome = choose(value, path)
        elif outcomes is None:
            token = _outcomes.set({})
            try:
                outcome = choose(value, path)
            finally:
                _outcomes.reset(token)
        else:
            key = id(members), id(value), path
            if key not in outcomes:
                outcomes[key] = value, choose(value, path)
            outcome = outcomes[key][1]
        if isinstance(outcome, Misfit):
            raise Misfit(outcome.details)
        return outcome

    return Shape({"anyOf": [member.schema for member in members]}, convert)


def _lost(given: Any, converted: Any) -> int:
    """How many fields of `given`, at any depth, did not reach `converted`."""
    if given is converted:
        return 0
    if isinstance(given, (list, tuple)) and isinstance(converted, (list, tuple)):
        return sum(map(_lost, given, converted))
    before, after = _fields(given), _fields(converted)
    if before is None or after is None:
        return 0
    return sum(_lost(before[name], after[name]) if name in after else 1 for name in before)


def _fields(value: Any) -> Any:
    if not hasattr(value, "model_fields_set"):
        return fields_of(value)
    fields = type(value).model_fields
    return {getattr(fields.get(name), "alias", None) or name: part for name, part in value}
