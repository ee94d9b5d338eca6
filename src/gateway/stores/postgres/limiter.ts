export type Limiter = <Result>(task: () => Promise<Result>) => Promise<Result>

/** Runs at most `width` tasks at once, first come, first served. */
export function limiter(width: number): Limiter {
  const waiting: (() => void)[] = []
  let free = width
  return async (task) => {
    if (free-- <= 0) await new Promise<void>((resolve) => waiting.push(resolve))
    try {
      return await task()
    } finally {
      free++
      waiting.shift()?.()
    }
  }
}
