/** The Python that generated models rest on. A file gets only the pieces that it names. */

/** Each comes after those that it uses. */
const HELPERS: Record<string, string> = {
  _Model: `
def _no_null_defaults(schema: dict[str, Any]) -> None:
    for field in schema["properties"].values():
        if field.get("default", ...) is None:
            del field["default"]


class _Model(BaseModel):
    model_config = ConfigDict(
        strict=True,
        allow_inf_nan=False,
        extra="allow",
        serialize_by_alias=True,
        protected_namespaces=(),
        json_schema_extra=_no_null_defaults,
    )

    # Left alone, Pydantic mistakes a key that is a renamed field's own name for that field.
    @model_validator(mode="wrap")
    @classmethod
    def _by_wire_name(cls, value: Any, handler: Any) -> Any:
        model = handler(value)
        for name in cls.model_fields.keys() & (model.model_extra or {}):
            if isinstance(value, dict) and cls.model_fields[name].alias not in value:
                model.model_fields_set.discard(name)
        return model

    # A return type would replace the model's JSON Schema.
    @model_serializer(mode="wrap")
    def _omit_unset(self, handler: Any, info: Any):  # type: ignore[no-untyped-def]
        data = handler(self)
        # In a union, Pydantic also passes the other members' values through here.
        for name, field in getattr(type(self), "model_fields", {}).items():
            if name not in self.model_fields_set:
                data.pop(name if field.alias is None or info.by_alias is False else field.alias, None)
        return data`,
  _NotNull: `
class _NotNull:
    """The field is None when it is absent, but None may not be given."""

    @staticmethod
    def check(value: Any) -> Any:
        if value is None:
            raise ValueError("may be left out, but may not be null")
        return value

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        return core_schema.no_info_before_validator_function(cls.check, handler(source))

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        kept = [each for each in handler(schema)["anyOf"] if each != {"type": "null"}]
        return kept[0] if len(kept) == 1 else {"anyOf": kept}`,
  _Rule: `
class _Rule:
    """A check on a value as it is given, and the JSON Schema keywords that say the same."""

    def __init__(self, test: Callable[[Any], object], message: str, **keywords: Any) -> None:
        self.test, self.message, self.keywords = test, message, keywords

    def check(self, value: Any) -> Any:
        if not self.test(value):
            raise ValueError(self.message)
        return value

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_before_validator_function(self.check, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return {**handler(schema), **self.keywords}`,
  _Never: `
_Never = Annotated[Any, _Rule(lambda _: False, "is not allowed", allOf=[False])]`,
  _Whole: `
# JSON has one kind of number, so 2.0 is an integer.
_Whole = BeforeValidator(lambda v: int(v) if isinstance(v, float) and v.is_integer() else v)`,
  _Tuple: `
_Tuple = BeforeValidator(lambda v: tuple(v) if isinstance(v, list) else v)`,
  _Row: `
class _Row:
    """A tuple whose last type repeats, any number of times."""

    def __init__(self, *items: Any) -> None:
        self.items = items

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        items = [handler.generate_schema(item) for item in self.items]
        return core_schema.tuple_schema(items, variadic_item_index=len(items) - 1)`,
  _key: `
def _key(value: Any) -> Hashable:
    """Equal for values that are equal in JSON, where true is not 1."""
    if isinstance(value, BaseModel):
        return _key(value.model_dump())
    if isinstance(value, dict):
        return frozenset((name, _key(item)) for name, item in value.items())
    if isinstance(value, (list, tuple)):
        return ("array", *map(_key, value))
    return (isinstance(value, bool), value)`,
  _among: `
def _among(*values: Any) -> _Rule:
    keys = {_key(value) for value in values}
    return _Rule(lambda v: _key(v) in keys, f"must be one of {list(values)}", enum=list(values))`,
  _Unique: `
_Unique = _Rule(
    lambda v: not isinstance(v, (list, tuple)) or len(set(map(_key, v))) == len(v),
    "must not repeat an item",
    uniqueItems=True,
)`,
  _multiple: `
def _multiple(of: float) -> _Rule:
    def test(value: Any) -> bool:
        return not isinstance(value, (int, float)) or min(value / of % 1, -value / of % 1) <= 1e-9

    return _Rule(test, f"must be a multiple of {of}", multipleOf=of)`,
  _pattern: String.raw`
def _pattern(source: str) -> _Rule:
    """Reads a pattern as JavaScript does."""
    space = r"\s\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
    inside = {r"\s": space, "[": r"\[", "&": r"\&", "|": r"\|", "~": r"\~"}
    outside = {"$": r"\Z", ".": r"[^\n\r\u2028\u2029]", r"\s": f"[{space}]", r"\S": f"[^{space}]"}

    def adjust(match: re.Match[str]) -> str:
        token = match[0]
        if token[0] == "[":
            return "[" + "".join(inside.get(part, part) for part in re.findall(r"(?s)\\?.", token[1:]))
        return "(" if token[0] == "(" else outside.get(token, token)

    regex = re.compile(re.sub(r"\\.|\[(?:\\.|[^\\\]])*]|\(\?<\w+>|[$.]", adjust, source), re.ASCII)
    message = f"must match {source}"
    return _Rule(lambda v: not isinstance(v, str) or regex.search(v), message, pattern=source)`,
}

const IMPORTS: Record<string, string[]>[] = [
  {
    'collections.abc': ['Callable', 'Hashable'],
    typing: ['TYPE_CHECKING', 'Annotated', 'Any', 'Literal', 'TypeAlias', 'Union'],
  },
  {
    pydantic: [
      ...['BaseModel', 'BeforeValidator', 'ConfigDict', 'Field', 'RootModel'],
      ...['model_serializer', 'model_validator'],
    ],
    pydantic_core: ['core_schema'],
    typing_extensions: ['TypeAliasType'],
  },
]

/** The imports and helpers that `code` needs, as sections of a file. */
export function preamble(code: string): string[] {
  const used = new Set<string>()
  const note = (text: string) => {
    for (const [word] of text.matchAll(/"""(?:\\[^]|[^\\])*?"""|"(?:\\.|[^"\\])*"|\w+/g))
      used.add(word)
  }
  note(code)
  const helpers: string[] = []
  for (const [name, source] of Object.entries(HELPERS).reverse()) {
    if (!used.has(name)) continue
    helpers.unshift(source.trim())
    note(source)
  }
  const groups = IMPORTS.map((group) =>
    Object.entries(group).flatMap(([module, offered]) => {
      const names = offered.filter((name) => used.has(name))
      const list = names.length > 5 ? `(\n    ${names.join(',\n    ')},\n)` : names.join(', ')
      return names.length > 0 ? [`from ${module} import ${list}`] : []
    }),
  )
  if (used.has('re')) groups[0]!.unshift('import re')
  const imports = groups.map((lines) => lines.join('\n')).join('\n\n')
  return [imports.trim(), ...helpers].filter(Boolean)
}
