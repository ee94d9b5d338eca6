import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'libsql'
import { expect, it, onTestFinished } from 'vitest'
import { createLog } from '../../src/gateway/log.js'
import { Batch } from '../../src/gateway/stores/sqlite/batch.js'
import { openDatabase } from '../../src/gateway/stores/sqlite/database.js'
import { StoreFile } from '../../src/gateway/stores/sqlite/file.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway } from '../support/gateway-process.js'
import { rawAgent } from '../support/raw-agent.js'

it("keeps an answer out of the run's record, and erases it with the run", async () => {
  const folder = tempFolder()
  const path = join(folder, 'runs.db')
  const agent = await rawAgent((attempt) => attempt.begin().ask())
  const config = { store: { type: 'sqlite', path }, agents: { worker: agent.config } }
  const gateway = await spawnGateway(config, folder)
  const id = await gateway.start()
  await gateway.reaches(id, { status: 'input_required' })
  const value = 'needle '.repeat(300_000)
  await gateway.answer(id, value)
  await expect.poll(() => agent.answers[0]?.value === value).toBe(true)

  const db = new Database(path)
  onTestFinished(() => void db.close())
  expect(JSON.stringify(db.prepare('SELECT * FROM runs').all()).length).toBeLessThan(2_000)

  agent.attempts[0]!.complete()
  await gateway.reaches(id, { status: 'completed' })
  await gateway.delete(`/runs/${id}`)
  for (const file of [path, `${path}-wal`])
    expect(readFileSync(file).includes('needle')).toBe(false)
})

it('stores batches of any size, for runs of any number', async () => {
  const database = await openDatabase(join(tempFolder(), 'runs.db'), 'normal')
  const file = new StoreFile(database, createLog('silent'))
  onTestFinished(() => file.close())
  // Chunks' keys pass what a double can hold half-way through.
  let last = 2 ** 33 - 60
  for (const size of [1, 15, 16, 17, 32, 33]) {
    const batch = new Batch()
    const runs = Array.from({ length: size }, (_, index) => {
      const n = ++last
      const text = String(n).repeat(index % 5 === 4 ? 5_000 : 1)
      const header = { id: `pc-${n}`, user: 'ada', agent_id: 'a', action: 'work', created_at: 1 }
      const row: any = { n, epoch: 1, header, state: { status: 'running' }, signals: {} }
      const request = { input: { text }, context: {}, injected: {} }
      const entries = [{ seq: 1, event: 'note', json: JSON.stringify({ event: 'note', text }) }]
      batch.insert(row, request)
      batch.append(n, entries)
      return { row, request, entries }
    })
    file.write(batch)
    const stored = file.read((tables) =>
      runs.map(({ row: { n, header } }) => ({
        row: tables.find(header.id),
        request: tables.request(n),
        entries: tables.read(n, 0),
      })),
    )
    expect(stored).toEqual(runs)
  }
})
