import type { Dispatcher } from 'undici'
import type { Rig, Server } from '../rig.js'

/** One way to put a server between callers and the agent. */
export interface Side {
  name: string
  start(rig: Rig, agent: Server): Promise<Server>
  /** Has the agent echo `text`, in this side's dialect, and returns what came back. */
  echo(connections: Dispatcher, text: string): Promise<unknown>
}
