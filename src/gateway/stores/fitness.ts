/** What start-up and the doctor say of a shared store's server, whichever kind it is. */
import { messageOf } from '../../protocol/failures.js'

export interface Weakness {
  what: string
  fix: string
}

export interface Findings {
  weaknesses: Weakness[]
  /** Whether the store has an older format. */
  needsUpgrade: boolean
}

/** A fault in one line. An error of OpenSSL has a `reason` that is plainer than its message. */
export function inBrief(fault: unknown): string {
  // Node tries each address of a host, and gives the failures together.
  if (fault instanceof AggregateError) return inBrief(fault.errors[0])
  const { library, reason } = Object(fault) as { library?: string; reason?: string }
  const text = library && reason ? reason : messageOf(fault)
  return text.replace(/\s+/g, ' ').replace(/[.:\s]+$/, '')
}

/** The next step if TLS refused the server's certificate. `trust` says how to add an authority. */
export function certificateAdvice(fault: unknown, trust: string): string | undefined {
  const code = String((Object(fault) as { code?: unknown }).code)
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return 'In store.url, use a host that its certificate names.'
  }
  if (/^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/.test(code)) {
    return "Renew its certificate, or correct this machine's clock."
  }
  return /SELF_SIGNED|^UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code) ? trust : undefined
}
