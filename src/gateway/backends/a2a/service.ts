/** An agent that speaks A2A. The rest of this folder needs the SDK, and is loaded from here. */
import { withPeers } from '../../optional-peers.js'
import type { BackendHost } from '../backend.js'
import { lateService } from '../foreign/late.js'
import type { Service } from '../foreign/service.js'
import type { A2aSettings } from './settings.js'

export function a2aService(settings: A2aSettings, host: BackendHost): Service {
  const loading = withPeers('An agent of type a2a', '@a2a-js/sdk@1', () => import('./remote.js'))
  return lateService(loading.then(({ remoteAgent }) => remoteAgent(settings, host)))
}
