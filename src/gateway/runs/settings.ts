/** The configuration's `paperclip` section, as far as runs need it. */
export interface RunSettings {
  timeout_ms: number
  handshake_timeout_ms: number
  answer_timeout_ms: number
  shutdown_grace_ms: number
  debug: boolean
  max_live_runs: number
}
