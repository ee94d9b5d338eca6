import type { Edge, Site } from './http/call.js'

/** Gives nothing if the configuration does not ask for this edge. A StartupError stops start-up. */
export type OpenEdge = (site: Site) => Promise<Edge | undefined>
