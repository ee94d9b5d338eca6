import { join } from 'node:path'
import { expect, it } from 'vitest'
import { tempFolder } from '../../support/folder.js'
import { names } from '../../support/journal.js'
import { ownPostgres } from '../../support/own-servers.js'
import { exec, postgresFolder } from '../../support/postgres-programs.js'
import { echoOrHold } from '../../support/raw-agent.js'
import { cluster, TAKEOVER_MS } from '../rig.js'

it('a dump of the schema, made while a gateway runs, carries on in another server', async () => {
  const setup = { store: { takeover_ms: TAKEOVER_MS }, worker: { max_concurrent: 1 } }
  const { node, postgres } = await cluster(echoOrHold, setup)
  const first = await node()
  const { id: ended } = await first.run()
  const working = await first.start({ input: { hold: true } })
  await first.reaches(working, { status: 'running' })
  const waiting = await first.start()
  const [file, events] = [join(tempFolder(), 'dump.sql'), await first.journal(ended)]
  await exec(join(postgresFolder!, 'pg_dump'), ['--schema', 'paperclip', '-f', file, postgres.url])
  await postgres.crash()

  const { url } = await ownPostgres()
  await exec(join(postgresFolder!, 'psql'), ['-X', '-v', 'ON_ERROR_STOP=1', '-f', file, url])
  const second = await node({ url })
  expect(await second.journal(ended)).toEqual(events)
  expect((await second.journal(working)).at(-1).payload.code).toBe('interrupted')
  expect(names(await second.journal(waiting))).toEqual(['queued', 'started', 'completed'])
  expect((await second.call()).status).toBe(200)
})
