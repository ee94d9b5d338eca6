import type { Dispatcher } from 'undici'
import { echo, echoRequest } from '../calls.js'
import type { Rig, Server } from '../rig.js'

/** One way to put a server between callers and the agent. */
export interface Side {
  name: string
  start(rig: Rig, agent: Server): Promise<Server>
  /** Has the agent echo `text`, in this side's dialect, and returns what came back. */
  echo(connections: Dispatcher, text: string): Promise<unknown>
  /** The same call, for `wrk` to make. */
  wrk: WrkCall
}

export interface WrkCall {
  path: string
  headers?: string[]
  /** `NUMBER` stands for the number of the call. */
  body: string
  /** A Lua pattern that finds that number in a successful reply. */
  reply: string
}

/** How a side that speaks Paperclip's dialect is called. */
export const paperclipDialect: Pick<Side, 'echo' | 'wrk'> = {
  echo,
  wrk: {
    path: '/api/paperclip',
    body: echoRequest('call NUMBER'),
    reply: '"data":{"text":"call (%d+)"}',
  },
}
