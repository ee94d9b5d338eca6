import { reservePort } from '../../support/servers.js'
import { fakeService } from '../fake-service.js'
import { SECRET, type Subject } from '../subject.js'

const entry = (url: string) => ({
  type: 'rest',
  actions: {
    work: {
      url: `${url}/{behaviour}`,
      path: { behaviour: '$.input.behaviour' },
      input: { type: 'object', required: ['behaviour'] },
    },
  },
})

export default {
  name: 'rest',
  cannot: { stream: 'a REST service gives one reply' },
  async start() {
    const service = await fakeService((response, { url }) => {
      if (url === '/succeed') response.end('{"done":true}')
      if (url === '/fail') response.writeHead(422).end(SECRET)
      if (url === '/break') response.write('{"do', () => response.destroy())
    })
    return {
      config: entry(service.url),
      absent: entry((await reservePort()).url),
      request: (behaviour) => ({ action: 'work', input: { behaviour } }),
      invalid: { action: 'work', input: {} },
      counts: service.counts,
    }
  },
} satisfies Subject
