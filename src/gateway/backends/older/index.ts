/** Agents whose `protocol` is "1.0" or flat. */
import type { Backend, BackendHost } from '../backend.js'
import type { CommandSettings } from '../child-process.js'
import { foreignBackend } from '../foreign/backend.js'
import { flat } from './flat.js'
import { oneZero } from './one-zero.js'
import { OlderHttp } from './over-http.js'
import { OlderStdio } from './over-stdio.js'

type Settings = { protocol: string } & (
  CommandSettings | { url: string; headers?: Record<string, string> }
)

export function olderBackend(settings: Settings, host: BackendHost): Backend {
  const form = settings.protocol === 'flat' ? flat : oneZero
  return foreignBackend(
    'url' in settings ? new OlderHttp(form, settings, host) : new OlderStdio(form, settings, host),
  )
}
