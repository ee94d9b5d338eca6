import { HttpAgent, verifyEvents } from '@ag-ui/client'
import { EventSchemas } from '@ag-ui/core/schemas'
import { from, lastValueFrom } from 'rxjs'
import { expect } from 'vitest'
import { startPair, type Setup } from '../support/gateway.js'
import type { Script } from '../support/raw-agent.js'

export const PATH = '/ag-ui/worker/work'
export const hello = { id: 'u1', role: 'user', content: 'Hello' }
export const retry = { retry_strategy: { type: 'exponential_backoff', base_delay_ms: 0 } }

export const startBridge = (script?: Script, setup: Setup = {}) =>
  startPair(script, { bridges: ['ag-ui'], ...setup })

/** Checks a whole stream as it was on the wire, and returns its events. */
async function checked(wire: string) {
  const lines = wire.split('\n').filter((line) => line.startsWith('data: '))
  const events: any[] = lines.map((line) => EventSchemas.parse(JSON.parse(line.slice(6))))
  await lastValueFrom(verifyEvents(false)(from(events) as any) as any)
  const terminal = events.filter(({ type }) => type === 'RUN_FINISHED' || type === 'RUN_ERROR')
  expect(terminal).toEqual([events.at(-1)])
  return events
}

/** The official client. `run` resolves with the stream's events, once they are checked. */
export function chat(url: string, { messages = [hello], ...options }: any = {}) {
  let wire: Promise<string>
  const client = new HttpAgent({
    url: url + PATH,
    threadId: 'thread',
    initialMessages: messages,
    async fetch(...args: Parameters<typeof fetch>) {
      const response = await fetch(...args)
      wire = response.clone().text()
      wire.catch(() => {})
      return response
    },
    ...options,
  })
  const run = async (parameters?: any) => {
    await client.runAgent(parameters)
    return checked(await wire)
  }
  const resume = (fields: object, parameters?: object) =>
    run({ resume: [{ interruptId: client.pendingInterrupts[0]!.id, ...fields }], ...parameters })
  const shown = () => client.messages.map(({ role, content }) => `${role}: ${content}`)
  return {
    client,
    run,
    shown,
    shows: (line: string) => expect.poll(shown).toContain(line),
    answer: (payload: unknown, parameters?: object) =>
      resume({ status: 'resolved', payload }, parameters),
    abandon: () => resume({ status: 'cancelled' }),
  }
}

/** Posts a run input that should be refused, and returns the status and the code. */
export async function refused(url: string, fields: object = {}, headers: object = {}, path = PATH) {
  const response = await fetch(url + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ threadId: 'thread', runId: 'run', messages: [hello], ...fields }),
  })
  return `${response.status} ${((await response.json()) as any).payload.metadata.code}`
}

export const idOf = (events: any[]) => events[0].metadata.paperclip.paperclip_id
export const named = (events: any[], name: string) =>
  events.filter((event) => event.name === name).map(({ value }) => value)
