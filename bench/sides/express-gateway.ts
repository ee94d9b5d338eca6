import { paperclipDialect, type Side } from './side.js'

export const expressGateway: Side = {
  name: 'Express, Ajv and fetch',
  start: (rig, agent) => rig.startProgram('express-gateway', agent.url),
  ...paperclipDialect,
}
