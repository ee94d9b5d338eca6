/** A fault in the set-up. Its message names the cause and the next step, so no stack is needed. */
export class StartupError extends Error {
  override readonly name = 'StartupError'
}
