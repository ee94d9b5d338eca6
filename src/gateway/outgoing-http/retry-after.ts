/** `Retry-After` is a number of seconds, or a date. */
export function retryAfterMs(header: string | string[] = '0'): number {
  const text = String(header)
  return Math.max(0, Number(text) * 1000 || Date.parse(text) - Date.now() || 0)
}
