/** Lets a path stand for a file, wherever an action's schema has one. */
import { openAsBlob } from 'node:fs'
import { access, constants, stat } from 'node:fs/promises'
import { basename } from 'node:path'
import mime from 'mime'
import { messageOf, refusal } from '../protocol/failures.js'
import { isFileSchema } from '../protocol/file-reference.js'
import { clip, isObject, own } from '../protocol/json.js'
import type { JsonObject } from '../protocol/messages.js'

/** Its content stays on disk until it is sent. Its type follows from its name. */
async function openPath(path: string): Promise<File> {
  try {
    if (!(await stat(path)).isFile()) throw new Error('it is not a plain file')
    await access(path, constants.R_OK)
    return new File([await openAsBlob(path)], basename(path), { type: mime.getType(path) ?? '' })
  } catch (cause) {
    throw refusal(
      'invalid_request',
      `The file "${clip(path)}" cannot be read: ${messageOf(cause)}.`,
    )
  }
}

export async function withFiles(input: unknown, root: unknown): Promise<unknown> {
  /** The schemas themselves, and all that they refer to or offer as a choice. */
  function expand(schemas: unknown[]): JsonObject[] {
    const found = new Set(schemas.filter(isObject))
    for (const { $ref, allOf, anyOf, oneOf } of found) {
      const steps = typeof $ref === 'string' && $ref.startsWith('#') && $ref.split('/').slice(1)
      const target = steps && steps.reduce((node, key) => own(node as JsonObject, key), root)
      for (const more of [target, allOf, anyOf, oneOf].flat()) if (isObject(more)) found.add(more)
    }
    return [...found]
  }

  async function convert(value: unknown, given: unknown[]): Promise<unknown> {
    const schemas = expand(given)
    if (typeof value === 'string') {
      // Where text would do as well, it stays text.
      const takesText = schemas.some(({ type }) => [type].flat().includes('string'))
      return schemas.some(isFileSchema) && !takesText ? openPath(value) : value
    }
    if (typeof value !== 'object' || value === null || schemas.length === 0) return value
    const entries: [string, unknown][] = []
    for (const [key, item] of Object.entries(value)) {
      const inner = schemas.map(({ prefixItems, items, properties, additionalProperties }) =>
        Array.isArray(value)
          ? (own(prefixItems as JsonObject, key) ?? items)
          : (own(properties as JsonObject, key) ?? additionalProperties),
      )
      entries.push([key, await convert(item, inner)])
    }
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries)
  }

  return convert(input, [root])
}
