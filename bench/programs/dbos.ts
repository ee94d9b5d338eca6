/** The durable agent's ten steps as a DBOS workflow, behind the least HTTP that can start it. */
import { DBOS } from '@dbos-inc/dbos-sdk'
import type { Envelope } from 'paperclip-protocol'
import { TEN_STEPS } from '../contract.js'
import { serveCalls, success } from './proxy.js'

async function tenSteps(text: string): Promise<{ text: string }> {
  for (const name of TEN_STEPS) text = await DBOS.runStep(async () => text, { name })
  return { text }
}
const workflow = DBOS.registerWorkflow(tenSteps)

DBOS.setConfig({
  name: 'bench',
  systemDatabaseUrl: process.argv[2],
  runAdminServer: false,
  enableOTLP: false,
  tracingEnabled: false,
})
await DBOS.launch()

serveCalls(async (request) => {
  const { text } = (JSON.parse(request) as Envelope).payload.input as { text: string }
  return JSON.stringify(success(await workflow(text)))
})
