import { StartupError } from './startup-error.js'

/** Loads a part that imports optional peers. If one is missing, the error gives the command. */
export async function withPeers<Part>(
  what: string,
  packages: string,
  load: () => Promise<Part>,
): Promise<Part> {
  try {
    return await load()
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw cause
    const message = `${what} needs a package that is not installed. Run: npm install ${packages}`
    throw new StartupError(message, { cause })
  }
}
