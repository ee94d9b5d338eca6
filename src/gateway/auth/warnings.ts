import type { Config } from '../config/schema.js'
import type { Log } from '../log.js'

/** HS256 is only as strong as its key, up to the size of its hash. */
const MIN_SECRET_BYTES = 32

/** Logs the settings that protect less than they seem to. `authIsOn`: users sign in. */
export function warnOfWeakAuth(
  { auth, server, agents }: Config,
  authIsOn: boolean,
  log: Log,
): void {
  const secret = auth === 'none' ? undefined : auth?.jwt?.secret
  if (secret && Buffer.byteLength(secret) < MIN_SECRET_BYTES) {
    log.warn(
      `auth.jwt.secret is shorter than ${MIN_SECRET_BYTES} bytes, so it may be guessed from any token. Make one with "openssl rand -hex 32".`,
    )
  }
  if (authIsOn) return
  if (server.metrics_token) log.warn('Without auth, /metrics is open despite server.metrics_token.')
  for (const [agent_id, { requires_scope }] of Object.entries(agents)) {
    if (!requires_scope) continue
    log.warn(
      { agent_id },
      `"${agent_id}" has requires_scope, but without auth nobody has a scope, so nobody can call it. Configure auth.`,
    )
  }
}
