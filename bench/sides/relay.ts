import type { Side } from './side.js'

/** It only streams. */
export const relay: Omit<Side, 'echo'> = {
  name: 'Relay',
  start: (rig, agent) => rig.startProgram('relay', agent.url),
}
