/** Callers on bare sockets, since an HTTP client would spend more on a refusal than the gateway does. */
import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import type { Envelope, ResponsePayload } from 'paperclip-protocol'
import { echoRequest } from './calls.js'

const KEPT_ALIVE = 2_000

export interface Callers {
  /** Gives `served` if the text came back, or else the failure's code. */
  echo(): Promise<string>
  close(): void
}

/** A pool of connections, as a proxy holds. A call waits here while all are in use. */
export async function keptAlive(url: string): Promise<Callers> {
  const all: Socket[] = []
  while (all.length < KEPT_ALIVE) {
    all.push(open(url))
    await once(all.at(-1)!, 'connect')
  }
  const free = [...all]
  const waiting = new Map<number, (socket: Socket) => void>()
  let [first, next] = [0, 0]
  return {
    async echo() {
      const socket = free.pop() ?? (await new Promise<Socket>((take) => waiting.set(next++, take)))
      const outcome = await echo(socket, 'keep-alive')
      if (first === next) free.push(socket)
      else {
        waiting.get(first)!(socket)
        waiting.delete(first++)
      }
      return outcome
    },
    close: () => all.forEach((socket) => socket.destroy()),
  }
}

export function connectionEach(url: string): Callers {
  return {
    echo() {
      const socket = open(url)
      return echo(socket, 'close').finally(() => socket.destroy())
    },
    close() {},
  }
}

function open(url: string): Socket {
  const socket = connect({ host: '127.0.0.1', port: Number(new URL(url).port), noDelay: true })
  // Its call, if it has one, is counted as unanswered.
  return socket.setEncoding('latin1').on('error', () => {})
}

type Reply = Envelope<'response', ResponsePayload<{ text: string }>>

let calls = 0

async function echo(socket: Socket, connection: string): Promise<string> {
  const text = `call ${calls++}`
  const body = echoRequest(text)
  const head = 'POST /api/paperclip HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json'
  socket.write(
    `${head}\r\nconnection: ${connection}\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
  )
  const { payload } = await readReply(socket)
  if (payload.status === 'error') return payload.metadata.code
  return payload.status === 'success' && payload.data.text === text ? 'served' : 'a wrong reply'
}

function readReply(socket: Socket): Promise<Reply> {
  return new Promise((resolve) => {
    let reply = ''
    socket.on('data', function read(chunk: string) {
      reply += chunk
      const start = reply.indexOf('\r\n\r\n') + 4
      const length = /content-length: (\d+)/.exec(reply)?.[1]
      if (start < 4 || reply.length < start + Number(length)) return
      socket.off('data', read)
      resolve(JSON.parse(reply.slice(start)) as Reply)
    })
  })
}
