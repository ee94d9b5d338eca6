import type { z } from 'zod'
import { nearestHint } from '../../protocol/nearest.js'

/** Adds a fault at `path` unless `id` is one of the configured `agents`. */
export function checkKnownAgent(
  agents: object,
  id: string,
  path: (string | number)[],
  context: z.RefinementCtx,
): void {
  const ids = Object.keys(agents)
  if (ids.includes(id)) return
  const message = `names "${id}", which is not an agent${nearestHint(id, ids)}`
  context.addIssue({ code: 'custom', path, message })
}
