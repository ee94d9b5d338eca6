import { reservePort } from '../../support/servers.js'
import { a2aAgent } from '../a2a-agent.js'
import { SECRET, type Subject } from '../subject.js'

export default {
  name: 'a2a',
  async start() {
    const agent = await a2aAgent(async ({ message, begin, status, artifact, cancelled }) => {
      const behaviour = message.parts[0].text
      if (behaviour === 'break') return agent.cut()
      begin()
      status('WORKING', 'Thinking')
      if (behaviour === 'hang') return cancelled
      if (behaviour === 'fail') return status('FAILED', SECRET)
      artifact('reply', 'done')
      status('COMPLETED')
    })
    return {
      config: agent.config,
      absent: { type: 'a2a', url: (await reservePort()).url },
      request: (text) => ({ action: 'work', input: { text } }),
      invalid: { action: 'work', input: {} },
      counts: () => ({ begun: agent.messages.length, stopped: agent.cancels.length }),
    }
  },
} satisfies Subject
