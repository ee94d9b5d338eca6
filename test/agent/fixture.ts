import { once } from 'node:events'
import { existsSync, writeSync } from 'node:fs'
import { z } from 'zod'
import { AgentError, createAgent, type AgentOptions } from '../../src/agent/index.js'
import { defineContract } from '../../src/protocol/index.js'

export const contract = defineContract({
  agent_id: 'fixture',
  version: '2.1.0',
  actions: {
    spell: {
      input: z.object({ word: z.string(), times: z.number().default(1) }),
      output: z.object({ letters: z.number() }),
      events: { spelled: z.object({ word: z.string() }), done: z.object({}) },
    },
    wait: {},
    block: { input: z.object({ until_file: z.string() }) },
    fail: { input: z.object({ deliberate: z.boolean() }) },
    chatter: {},
  },
})

export function fixture(options?: AgentOptions, overrides?: { resumable: boolean }) {
  const seen = { calls: 0, aborts: [] as string[] }
  const agent = createAgent(
    overrides ? { ...contract, ...overrides } : contract,
    {
      spell({ word, times }, { delta, emit }) {
        seen.calls++
        for (const letter of word.repeat(times)) delta(letter)
        emit('spelled', { word })
        return { letters: word.length * times }
      },
      async wait(_input, run) {
        seen.calls++
        run.progress(1)
        await once(run.signal, 'abort')
        seen.aborts.push(run.signal.reason.message)
        run.delta('too late')
      },
      block({ until_file }) {
        const pause = new Int32Array(new SharedArrayBuffer(4))
        while (!existsSync(until_file)) Atomics.wait(pause, 0, 0, 10)
      },
      fail({ deliberate }) {
        throw deliberate ? new AgentError('File not found') : new Error('password=hunter2')
      },
      chatter() {
        console.log('{"version":"1.2","type":"event","payload":{}}')
        process.stdout.write('no newline')
        writeSync(1, 'straight to the descriptor')
        return 'said'
      },
    },
    options,
  )
  return { agent, seen }
}
