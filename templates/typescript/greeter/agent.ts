import { createAgent, serveStdio } from 'paperclip-protocol/agent'
import { greeter } from './contract.js'

// The gateway starts and stops this process. To deploy it on its own, serve it over HTTP instead:
//   const { close } = await serveHttp(agent)
//   process.once('SIGTERM', () => close({ grace_ms: 20_000 })) // lets its runs finish
serveStdio(
  createAgent(greeter, {
    async greet({ name }, run) {
      // Call your model here. run.delta streams text to the caller; run.signal aborts on Stop.
      const greeting = `Hello, ${name}`
      run.delta(greeting)
      return { greeting }
    },
  }),
)
