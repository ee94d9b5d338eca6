/** `GET /api/paperclip/ws`: one envelope a frame, and many runs at once. */
import { WebSocket, WebSocketServer } from 'ws'
import { refusal } from '../../../protocol/failures.js'
import { envelope } from '../../../protocol/messages.js'
import type { Caller } from '../../runs/caller.js'
import type { OpenEdge } from '../edge.js'
import { tooLarge } from '../http/body.js'
import type { Call, Route, Site } from '../http/call.js'
import { originOf } from '../http/messages-route.js'
import { toErrorPayload } from '../refusals.js'
import { Intake } from './intake.js'
import { CLOSE, Line } from './line.js'
import { isSignedOut, Session } from './session.js'
import { headOf, PATH, subprotocolsOf } from './upgrades.js'

const SUBPROTOCOL = 'paperclip'

export const openWebSocket: OpenEdge = async (site) => {
  const { max_message_bytes } = site.config.paperclip
  const forCallers = acceptor(site, max_message_bytes)
  // A stranger cannot make the gateway hold a message.
  const forStrangers = acceptor(site, 1)
  const lines = new Set<Line>()
  let closed = false

  async function handle(call: Call): Promise<void> {
    const { request, response } = call
    const { socket, headers } = request
    const head = checkOpening(call)
    const { authorization, cookie } = headers
    const identify = () => site.auth.identify({ authorization, cookie, request })
    let refused: unknown
    const caller = await identify().catch((error: unknown): Caller | void => void (refused = error))
    if (closed) throw refusal('overloaded', 'The gateway is stopping. Connect again shortly.')

    const origin = originOf(call)
    response.detachSocket(socket)
    const server = caller ? forCallers : forStrangers
    server.handleUpgrade(request, socket, head, (ws) => {
      ws.on('error', ({ message }) => site.log.debug({ cause: message }, 'a WebSocket broke'))
      const line = new Line(
        ws,
        socket,
        site.budget,
        site.config.server.heartbeat_ms,
        caller?.expires_at,
      )
      lines.add(line)
      ws.once('close', () => lines.delete(line))
      if (caller) {
        // Each run that waits for a response listens for the socket's closing.
        const connection = socket.setMaxListeners(0)
        const intake = new Intake(ws, socket, site.budget)
        const session = new Session(site, intake, line, { origin, identify, connection })
        ws.on('message', (bytes) => session.receive(bytes as Buffer))
      } else {
        // Said on the open socket, as a browser hides the status of a failed upgrade from its page.
        ws.send(refusalFrame(site, refused))
        if (isSignedOut(refused)) void line.close(CLOSE.signedOut, 'You are not signed in.')
        else void line.close(CLOSE.later, 'The login cannot be checked now.')
      }
    })
  }

  const route: Route = { method: 'GET', path: PATH, access: 'anyone', handle }
  return {
    routes: [route],
    async close() {
      closed = true
      const closing = [...lines].map((line) =>
        line.close(CLOSE.stopping, 'The gateway is stopping.'),
      )
      await Promise.all(closing)
    },
  }
}

/** Gives the bytes that followed a proper opening request, and refuses any other. */
function checkOpening({ request }: Call): Buffer {
  const head = headOf(request)
  if (!head) {
    const advice = request.headers.upgrade
      ? 'An app must mount gateway.middleware() and call gateway.attach(server): gateway.fetch carries none.'
      : 'A proxy must pass on the Upgrade and Connection headers.'
    throw refusal('invalid_request', `This route takes only a WebSocket. ${advice}`)
  }
  if (!subprotocolsOf(request).includes(SUBPROTOCOL)) {
    throw refusal('invalid_request', `Offer the WebSocket subprotocol "${SUBPROTOCOL}".`)
  }
  return head
}

const refusalFrame = ({ log }: Site, error: unknown): string =>
  JSON.stringify(envelope('response', toErrorPayload(log, error)))

function acceptor(site: Site, maxPayload: number): WebSocketServer {
  /** `ws` closes by itself at an oversize message, with no reason. This gives one first. */
  class Explaining extends WebSocket {
    override close(code?: number, reason?: string | Buffer): void {
      if (code === CLOSE.tooLarge && reason === undefined && this.readyState === this.OPEN) {
        this.send(refusalFrame(site, tooLarge(maxPayload)))
      }
      super.close(code, reason)
    }
  }
  return new WebSocketServer({
    noServer: true,
    clientTracking: false,
    autoPong: false,
    maxPayload,
    handleProtocols: () => SUBPROTOCOL,
    WebSocket: Explaining,
  })
}
