import { RunAgentInputSchema } from '@ag-ui/core/schemas'
import { z } from 'zod'
import { listOf } from '../../../protocol/collections.js'

/** The same rules, but no list is checked far past a fault, and no unknown field is copied. */
function bounded(schema: z.core.$ZodType): z.ZodType {
  const { def } = (schema as z.core.$ZodTypes)._zod
  const changed = (part: object) => z.clone(schema, { ...def, ...part }) as z.ZodType
  switch (def.type) {
    case 'array':
      return listOf(bounded(def.element))
    case 'object':
      return z.object(
        Object.fromEntries(Object.entries(def.shape).map(([key, one]) => [key, bounded(one)])),
      )
    case 'union':
      return changed({ options: def.options.map(bounded) })
    case 'optional':
    case 'default':
      return changed({ innerType: bounded(def.innerType) })
    default:
      return schema as z.ZodType
  }
}

/** AG-UI's own schema of a run's input, made safe for a large one. */
export const inputSchema = bounded(RunAgentInputSchema)

export const isInputField = (key: string): boolean => Object.hasOwn(RunAgentInputSchema.shape, key)
