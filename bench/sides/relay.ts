import type { Side } from './side.js'

/** It only streams. */
export const relay: Pick<Side, 'name' | 'start'> = {
  name: 'Relay',
  start: (rig, agent) => rig.startProgram('relay', agent.url),
}
