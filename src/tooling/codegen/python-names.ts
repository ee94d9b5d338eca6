import { claim } from './model.js'

/** Keywords, the builtins that annotations use, and the members of BaseModel. */
const RESERVED = new Set(
  `and as assert async await break class continue def del elif else except finally for from global
  if import in is lambda nonlocal not or pass raise return try while with yield self
  bool dict float int list str tuple
  construct copy from_orm json mro parse_file parse_obj parse_raw register schema schema_json
  update_forward_refs validate model_computed_fields model_config model_construct model_copy
  model_dump model_dump_json model_extra model_fields model_fields_set model_json_schema
  model_parametrized_name model_post_init model_rebuild model_validate model_validate_json
  model_validate_strings`.split(/\s+/),
)

/** Whether a wire name can be an attribute. One with a capital first could hide a type. */
export const isAttribute = (name: string): boolean => /^[a-z]\w*$/.test(name) && !RESERVED.has(name)

/** An attribute for each wire name: the name itself, wherever it can be. */
export function attributesFor(names: string[]): string[] {
  const taken = new Set(names)
  return names.map((name) => {
    if (isAttribute(name)) return name
    const words = (name.match(/[A-Za-z\d]+/g) ?? []).join('_')
    const lower = words.replace(/(?<!\w)[A-Z]+|(?<=_)[A-Z]+/g, (capitals) => capitals.toLowerCase())
    const plain = /^[a-z]/.test(lower) ? lower : `field_${lower}`
    return claim(taken, RESERVED.has(plain) ? `${plain}_` : plain)
  })
}
