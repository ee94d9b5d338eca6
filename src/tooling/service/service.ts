import { configSchema } from '../../gateway/config/schema.js'
import { expand } from '../../gateway/config/load.js'
import { fileSource } from '../../gateway/config/source.js'
import { messageOf } from '../../protocol/failures.js'
import { check } from '../../protocol/issues.js'
import { isObject } from '../../protocol/json.js'
import type { Detail } from '../../protocol/messages.js'
import { WrongCall } from '../wrong-call.js'

/** After its grace, a gateway still stores its last writes, stops its agents and flushes replies. */
const WIND_DOWN_MS = 15_000

/** What a process manager needs to know in order to run a gateway. */
export interface Service {
  name: string
  user: string
  /** The configuration's folder. */
  directory: string
  node: string
  script: string
  args: string[]
  /** Where stdio agents' programs are found. */
  path: string
  stopMs: number
}

/** Reads only the grace, since the secrets that the rest names may exist only in the service. */
export function stopMsOf(file: string): number {
  try {
    const source = fileSource(file)
    const section = isObject(source.value) && source.value.paperclip
    const shutdown_grace_ms = isObject(section) ? section.shutdown_grace_ms : undefined
    const unset: Detail[] = []
    const checked = check(configSchema, expand({ paperclip: { shutdown_grace_ms } }, [], unset))
    if (unset.length > 0) throw source.error(unset)
    if (checked.details) throw source.error(checked.details)
    return checked.value.paperclip.shutdown_grace_ms + WIND_DOWN_MS
  } catch (cause) {
    throw new WrongCall(messageOf(cause), { cause })
  }
}
