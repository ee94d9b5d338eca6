import { Ajv2020 } from 'ajv/dist/2020.js'
import formats from 'ajv-formats'

/** Tells whether a value fits the schema at a JSON Pointer within `document`. */
export function checker(document: object) {
  const ajv = formats.default(new Ajv2020({ strict: false })).addSchema(document, 'document')
  return (pointer: string, value: unknown) => ajv.validate(`document#${pointer}`, value)
}
