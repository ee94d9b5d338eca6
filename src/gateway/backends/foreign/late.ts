import type { Service } from './service.js'

/** Stands for a service that needs an optional peer, and so is still being loaded. */
export function lateService(loading: Promise<Service>): Service {
  // `vet` reports a failure to load.
  const ifLoaded = loading.catch(() => undefined)
  return {
    vet: async () => (await loading).vet?.(),
    ready: async () => (await loading).ready?.(),
    describe: async () => (await loading).describe(),
    perform: async (job) => (await loading).perform(job),
    close: async () => (await ifLoaded)?.close(),
  }
}
