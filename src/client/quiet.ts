export const ignore = (): void => {}

/** The same promise, which nobody has to await: its rejection does not count as unhandled. */
export function quiet<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(ignore)
  return promise
}
