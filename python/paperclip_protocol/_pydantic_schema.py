"""Pydantic's JSON Schemas, less the rules that Pydantic itself does not keep to.

FastAPI only shows a schema. A gateway enforces it, so it must let through all that Pydantic takes
or gives. The agent still makes the exact check.
"""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from ._wire import Json

#: What Pydantic writes for these always fits. Its other formats need not, as with a naive datetime.
_EXACT_FORMATS = ("date", "uuid", "ipv4", "ipv6")


def published_schema(adapter: TypeAdapter[Any], incoming: bool, ref_template: str) -> Json:
    strict = _has_strict_model(adapter.core_schema)
    return adapter.json_schema(
        mode="validation" if incoming else "serialization",
        ref_template=ref_template,
        schema_generator=_StrictSchema if strict else _Schema,
    )


class _Schema(GenerateJsonSchema):
    #: Whether a field's `before` or `wrap` validator may take other values than its type's.
    validators_widen = True
    #: That of the model whose fields are being read.
    _model_config: Json = {}

    def generate_inner(self, schema: Any) -> Json:
        outer = self._model_config
        self._model_config = schema.get("config", outer)
        try:
            published = super().generate_inner(schema)
            if self.mode == "validation":
                return self._taken(schema, published)
            return self._given(schema, published)
        finally:
            self._model_config = outer

    def _taken(self, schema: Any, published: Json) -> Json:
        published = _unchecked_format(published)
        kind, config = schema.get("type"), self._model_config
        if kind in ("set", "frozenset"):
            return _without(published, "uniqueItems", "maxItems")
        if kind == "str" and schema.get("strip_whitespace", config.get("str_strip_whitespace")):
            return _without(published, "pattern", "maxLength")
        if kind == "decimal" and "anyOf" in published:
            return {
                **published,
                "anyOf": [_without(each, "pattern") for each in published["anyOf"]],
            }
        if kind in ("function-before", "function-wrap") and self._widens(schema):
            return {"anyOf": [published, {}]}
        return published

    def _given(self, schema: Any, published: Json) -> Json:
        serializer = schema.get("serialization", {})
        if schema.get("type") != "model" and "return_schema" not in serializer:
            if "function" in serializer and _is_users(serializer["function"]):
                return {"anyOf": [published, {}]}
        if schema.get("type") == "decimal":
            return _without(published, "pattern")
        exact = published.get("format") in _EXACT_FORMATS
        return published if exact else _unchecked_format(published)

    def _widens(self, schema: Any) -> bool:
        inner = schema
        while inner["type"].startswith("function-") and "schema" in inner:
            inner = inner["schema"]
        # A model's own validator may do anything at all, so the model's fields stay as declared.
        of_model = inner["type"] in ("model-fields", "dataclass-args") or (
            getattr(schema["function"]["function"], "__self__", None) is inner.get("cls", ...)
        )
        declared = "json_schema_input_schema" in schema
        users = _is_users(schema["function"]["function"])
        return self.validators_widen and users and not of_model and not declared

    def field_is_required(self, field: Any, total: bool) -> bool:
        one_name = self.mode != "validation" or not self._has_other_names(field)
        return one_name and super().field_is_required(field, total)

    def model_schema(self, schema: Any) -> Json:
        published, fields = super().model_schema(schema), schema["schema"]
        while "fields" not in fields and "schema" in fields:
            fields = fields["schema"]
        if self.mode == "validation" and fields["type"] == "model-fields":
            if any(map(self._has_other_names, fields["fields"].values())):
                if published.get("additionalProperties") is False:
                    del published["additionalProperties"]
        return published

    def _has_other_names(self, field: Any) -> bool:
        alias, config = field.get("validation_alias"), self._model_config
        by_name = config.get("validate_by_name") or config.get("populate_by_name")
        return isinstance(alias, list) or bool(alias and by_name)


class _StrictSchema(_Schema):
    """For strict models, such as those that codegen writes, which mean their types exactly."""

    validators_widen = False


def _has_strict_model(node: Any) -> bool:
    if isinstance(node, dict):
        if node.get("type") == "model" and node.get("config", {}).get("strict"):
            return True
        return any(map(_has_strict_model, node.values()))
    return isinstance(node, (list, tuple)) and any(map(_has_strict_model, node))


def _is_users(function: Any) -> bool:
    """Pydantic builds some of its own types from validators and serializers too."""
    module = getattr(getattr(function, "func", function), "__module__", None) or ""
    return module.partition(".")[0] not in ("pydantic", "pydantic_core")


def _unchecked_format(schema: Json) -> Json:
    """Keeps the format's name for readers, under a keyword that nothing checks."""
    return {"x-format" if key == "format" else key: value for key, value in schema.items()}


def _without(schema: Json, *keywords: str) -> Json:
    return {key: value for key, value in schema.items() if key not in keywords}
