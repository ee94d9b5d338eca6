import { reservePort } from '../../support/servers.js'
import { chunk, fakeService, sse } from '../fake-service.js'
import { SECRET, type Subject } from '../subject.js'

const entry = (url: string) => ({ type: 'openai', url: `${url}/v1`, model: 'm', api_key: SECRET })

export default {
  name: 'openai',
  async start() {
    const service = await fakeService((response, { body }) => {
      const behaviour = body.messages[0].content
      response.write(sse([chunk({ content: 'a' })]), () => {
        if (behaviour === 'hang') return
        if (behaviour === 'break') return response.destroy()
        const failure = { error: { message: SECRET } }
        const last = behaviour === 'fail' ? failure : chunk({ content: 'b' }, 'stop')
        response.end(sse([last, '[DONE]']))
      })
    })
    return {
      config: entry(service.url),
      absent: entry((await reservePort()).url),
      request: (content) => ({ action: 'chat', input: { messages: [{ role: 'user', content }] } }),
      invalid: { action: 'chat', input: { messages: 'hello' } },
      counts: service.counts,
    }
  },
} satisfies Subject
