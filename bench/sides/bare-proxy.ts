import { paperclipDialect, type Side } from './side.js'

export const bareProxy: Side = {
  name: 'Bare proxy',
  start: (rig, agent) => rig.startProgram('bare-proxy', agent.url),
  ...paperclipDialect,
}
