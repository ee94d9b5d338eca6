/** The edges that the configuration can turn on. */
import { openAgUi } from './ag-ui/index.js'
import { openA2a } from './a2a/index.js'
import type { OpenEdge } from './edge.js'
import { openFiles } from './files/edge.js'
import { openMcp } from './mcp/index.js'
import { openMqtt } from './mqtt/index.js'
import { openTeams } from './teams/index.js'

export const EDGES: OpenEdge[] = [openFiles, openMcp, openMqtt, openTeams, openA2a, openAgUi]
