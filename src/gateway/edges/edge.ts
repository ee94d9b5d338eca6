import type { Route, Site } from './http/call.js'

/** A way in that is there only if the configuration asks for it. */
export interface Edge {
  /** Served beside the gateway's own routes. */
  routes?: Route[]
  /** The gateway has begun to work on runs. */
  start?(): void
  /** The gateway is stopping: no new work should be taken, but replies still go out. */
  pause?(): void
  /** The runs are done with. */
  close?(): Promise<void>
}

/** Gives nothing if the configuration does not ask for this edge. A StartupError stops start-up. */
export type OpenEdge = (site: Site) => Promise<Edge | undefined>
