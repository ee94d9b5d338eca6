import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import { connect, type AddressInfo } from 'node:net'
import { onTestFinished } from 'vitest'

/** Serves HTTP on loopback until the test ends, and returns the address. */
export async function serve(listener: RequestListener, port = 0): Promise<string> {
  const server = createServer(listener).listen(port, '127.0.0.1')
  onTestFinished(() => void server.close().closeAllConnections())
  await once(server, 'listening')
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}

/** A port that refuses connections, and that no other program can take until it is released. */
export async function reservePort() {
  const { hostname: host, port: peer } = new URL(await serve(() => {}))
  // Bound before it connects: a port that connecting picks may be shared with other connections.
  const socket = connect({ host, port: Number(peer), localAddress: host })
  await once(socket, 'connect')
  socket.on('error', () => {})
  const port = socket.localPort!
  const release = async () => void (await once(socket.resetAndDestroy(), 'close'))
  return { port, url: `http://127.0.0.1:${port}`, release }
}
