/** The Python that `.ci/python` installs, and the SDK's folder. It needs no test runner. */
import { homedir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache')
export const python = join(cache, 'paperclip/python/bin/python')
export const sdk = fileURLToPath(new URL('../../python', import.meta.url))
