/** An agent that speaks A2A. The rest of this folder needs the SDK, and is loaded from here. */
import { withPeers } from '../../optional-peers.js'
import type { BackendHost } from '../../runs/backend.js'
import type { Service } from '../foreign/service.js'
import type { A2aSettings } from './settings.js'

export async function loadA2a(): Promise<(settings: A2aSettings, host: BackendHost) => Service> {
  const load = () => import('./remote.js')
  return (await withPeers('An agent of type a2a', '@a2a-js/sdk@1', load)).remoteAgent
}

export function a2aService(settings: A2aSettings, host: BackendHost): Service {
  let loading: Promise<Service> | undefined
  const remote = () => (loading ??= loadA2a().then((open) => open(settings, host)))
  return {
    vet: async () => void (await remote()),
    describe: async () => (await remote()).describe(),
    perform: async (job) => (await remote()).perform(job),
    close: async () => (await loading?.catch(() => undefined))?.close(),
  }
}
