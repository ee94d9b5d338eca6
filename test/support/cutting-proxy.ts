import { once } from 'node:events'
import { connect, createServer, type AddressInfo, type Socket } from 'node:net'

/**
 * A TCP proxy on loopback that breaks connections the ways a network does. `target` is read for
 * each connection, so a URL can be changed to follow a restarted server.
 */
export async function cuttingProxy(target: string | URL) {
  const links = new Set<{ near: Socket; far: Socket; frozen: boolean; losing: boolean }>()
  const requests: string[] = []
  let down = false
  let stalled = false
  let refused = 0
  let repliesToLose = 0

  const server = createServer({ noDelay: true }, (near) => {
    if (down) {
      refused++
      return void near.destroy()
    }
    const far = connect({ port: Number(new URL(target).port), host: '127.0.0.1', noDelay: true })
    const link = { near, far, frozen: false, losing: false }
    links.add(link)
    near.on('data', (chunk) => {
      const line = /^(GET|POST|DELETE) \S+/.exec(chunk.toString('latin1'))?.[0]
      if (line) requests.push(line)
      if (line && repliesToLose > 0) {
        repliesToLose--
        link.losing = true
      }
      if (!link.frozen) far.write(chunk)
    })
    far.on('data', (chunk) => {
      if (link.losing) far.destroy()
      else if (!link.frozen) near.write(chunk)
    })
    near.on('error', () => {}).on('close', () => far.destroy())
    far.on('error', () => {}).on('close', () => link.frozen || near.end())
    near.on('close', () => links.delete(link))
    if (stalled) stall()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  function stall() {
    stalled = true
    for (const { near, far } of links) for (const socket of [near, far]) socket.pause()
  }
  const cut = () => links.forEach(({ near }) => near.destroy())
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** The method and path of each request so far. */
    requests,
    /** Drops every open connection. */
    cut,
    /** Drops every open connection, and each new one until `up`. */
    down() {
      down = true
      cut()
    },
    /** How many connections have come while it was down. */
    refused: () => refused,
    /** Holds back all bytes, of new connections too, and delivers them late, at `up`. */
    stall,
    up() {
      down = stalled = false
      for (const { near, far } of links) for (const socket of [near, far]) socket.resume()
    },
    /** Leaves the open connections open, but carries nothing more on them. */
    freeze: () => links.forEach((link) => (link.frozen = true)),
    /** Delivers the next requests, and drops each one's connection when its reply begins. */
    loseReplies(count = 1) {
      repliesToLose = count
    },
    async close() {
      cut()
      await once(server.close(), 'close')
    },
  }
}
