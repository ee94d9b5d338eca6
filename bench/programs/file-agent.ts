/** Reads a file from the gateway, and saves it there again. */
import { createAgent, serveHttp } from 'paperclip-protocol/agent'
import { fileContract } from '../contract.js'
import { announce } from './announce.js'

const agent = createAgent(fileContract, {
  copy: async ({ doc }, run) => ({ doc: await run.save('copy', (await run.open(doc)).body!) }),
})

announce((await serveHttp(agent, { port: 0 })).url)
