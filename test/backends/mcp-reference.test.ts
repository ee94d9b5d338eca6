/** The MCP project's own servers, unmodified. */
import { readFileSync, realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { expect, it, onTestFinished, vi } from 'vitest'
import { tempFolder } from '../support/folder.js'
import { startGateway } from '../support/gateway.js'

vi.setConfig({ testTimeout: 60_000 })

function start(name: string, args: string[], settings: object = {}) {
  const script = createRequire(import.meta.url).resolve(
    `@modelcontextprotocol/server-${name}/dist/index.js`,
  )
  const command = [process.execPath, script, ...args]
  return startGateway({ agents: { worker: { type: 'mcp', command, ...settings } } })
}

it('serves server-everything', async () => {
  vi.stubEnv('GATEWAY_ONLY', 'kept')
  onTestFinished(() => void vi.unstubAllEnvs())
  const gateway = await start('everything', ['stdio'], { env: { GIVEN: 'yes' } })
  const call = (action: string, input: object = {}) => gateway.call({ action, input })

  expect((await call('get_sum', { a: 2, b: 3 })).data.text).toContain('5')
  expect((await call('get_sum', { a: '2', b: 3 })).code).toBe('invalid_payload')
  expect((await call('get_structured_content', { location: 'Chicago' })).data).toMatchObject({
    temperature: expect.any(Number),
  })
  expect((await call('get_tiny_image')).data.content).toContainEqual(
    expect.objectContaining({ type: 'image', mimeType: 'image/png' }),
  )
  expect((await call('simulate_research_query', { topic: 'a' })).code).toBe('tool_unavailable')

  const { events } = await gateway.run({
    action: 'trigger_long_running_operation',
    input: { duration: 0.02, steps: 2 },
  })
  const progress = events.filter(({ event }) => event === 'progress')
  expect(progress.map(({ payload }) => payload.percent)).toEqual([50, 100])

  const env = JSON.parse((await call('get_env')).data.text)
  expect([env.GIVEN, env.GATEWAY_ONLY]).toEqual(['yes', undefined])
  expect(gateway.logs).toContainEqual(
    expect.objectContaining({ stream: 'stderr', msg: expect.stringContaining('STDIO') }),
  )

  const id = await gateway.start({ action: 'trigger_elicitation_request', input: {} })
  const stream = await gateway.watch(`/runs/${id}/events`)
  await stream.until('input_required')
  await gateway.answer(id, { name: 'Ada' }, stream.events.at(-1).payload.question_id)
  expect((await gateway.journal(id)).at(-1).payload.data.text).toContain('Name: Ada')
})

it('serves server-filesystem', async () => {
  const folder = realpathSync(tempFolder())
  const gateway = await start('filesystem', ['.'], { cwd: folder })
  const path = join(folder, 'note.txt')

  await gateway.call({ action: 'write_file', input: { path, content: 'héllo' } })
  expect(readFileSync(path, 'utf8')).toBe('héllo')
  const read = await gateway.call({ action: 'read_text_file', input: { path } })
  expect(read.data).toEqual({ content: 'héllo' })

  const missing = await gateway.call({ action: 'read_text_file', input: { path: `${path}2` } })
  expect(missing.code).toBe('agent_error')
  expect(missing.text).not.toContain(folder)
  expect(JSON.stringify(gateway.logs)).not.toContain('goes unchecked')
})
