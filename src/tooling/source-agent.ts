/** Asks a live agent for its contract. */
import { HttpBackend } from '../gateway/backends/http.js'
import { StdioBackend } from '../gateway/backends/stdio.js'
import { messageOf } from '../protocol/failures.js'
import { borrowProcess, toolHost } from './source-process.js'

export async function askUrl(url: string): Promise<unknown> {
  const backend = new HttpBackend({ url }, toolHost())
  try {
    return await backend.describe()
  } catch (cause) {
    const why =
      cause instanceof SyntaxError
        ? 'its answer is not JSON'
        : messageOf(cause) || (cause as NodeJS.ErrnoException).code
    throw new Error(`${why}. Give the address of a running agent, not of a gateway.`, { cause })
  } finally {
    await backend.close()
  }
}

export function askCommand(command: readonly string[]): Promise<unknown> {
  return borrowProcess(command, (settings, host) => {
    const backend = new StdioBackend(settings, host)
    return { answer: backend.describe(), stop: () => backend.close() }
  })
}
