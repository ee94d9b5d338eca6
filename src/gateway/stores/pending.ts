/** The outcome of a write. Writes need not be awaited, so a failure never counts as unhandled. */
export class Pending {
  resolve!: () => void
  reject!: (error: Error) => void
  readonly promise = new Promise<void>((resolve, reject) => {
    this.resolve = resolve
    this.reject = reject
  })

  constructor() {
    this.promise.catch(() => {})
  }
}

export function refusedWrite(why: string): Promise<void> {
  const write = new Pending()
  write.reject(new Error(`The store refused a write: ${why}.`))
  return write.promise
}
