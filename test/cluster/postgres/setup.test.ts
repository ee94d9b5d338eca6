import { describe, expect, it } from 'vitest'
import { loadConfig } from '../../../src/gateway/config/load.js'
import { FACTS, obstacleIn } from '../../../src/gateway/stores/postgres/requirements.js'
import { checkStore } from '../../../src/tooling/doctor/store.js'
import { openssl, privateAuthority } from '../../support/certificates.js'
import { tempFolder } from '../../support/folder.js'
import { writeConfig } from '../../support/gateway-process.js'
import { startGateway } from '../../support/gateway.js'
import { ownPostgres } from '../../support/own-servers.js'
import { pgbouncer, throughPgBouncer } from '../../support/pgbouncer.js'
import { query, withPort } from '../../support/postgres.js'
import { echo } from '../../support/raw-agent.js'
import { reservePort } from '../../support/servers.js'
import { cluster, serveAndDoctor } from '../rig.js'

const at = (url: string, more?: object) => ({ store: { type: 'postgres', url, ...more } })
const load = (config: object) => loadConfig(writeConfig(config, tempFolder()))
const doctor = async (config: object) => (await checkStore(load(config))).checks

/** Start-up and the doctor give the same cause and next step. Gives the step. */
async function expectRefused(config: object, cause: string | RegExp, step: string | RegExp) {
  const checks = await doctor(config)
  expect(checks).toMatchObject([{ layer: 'store', status: 'failed' }])
  const { message, fix } = checks[0]!
  expect(message).toMatch(cause)
  expect(fix).toMatch(step)
  await expect(startGateway(config)).rejects.toThrow(`${message} ${fix}`)
  return fix!
}

describe('start-up and the doctor name', () => {
  it('a wrong password, and never print it', async () => {
    const { url, password, sql } = await ownPostgres()
    for (const { code, text } of await serveAndDoctor(at(url.replace(password, 'hunter2')))) {
      expect([code, text]).toEqual([1, expect.stringContaining('user and password in store.url')])
      expect(text).not.toContain('hunter2')
    }
    await expectRefused(at(url.replace(`:${password}`, '')), 'password', 'user and password')
    await sql("ALTER ROLE paperclip PASSWORD 'p@ss/100%'")
    const encoded = url.replace(password, encodeURIComponent('p@ss/100%'))
    expect(await (await startGateway(at(encoded))).list()).toEqual([])
  })

  it('a server that is absent, or lacks the database or TLS', async () => {
    const { url } = await ownPostgres()
    await expectRefused(at(withPort(url, (await reservePort()).port)), 'ECONNREFUSED', 'Start it')
    await expectRefused(at(`${url}s`), '"paperclips" does not exist', 'Create that database')
    await expectRefused(at(`${url}?sslmode=require`), 'not support SSL', 'Turn its ssl setting on')
  })

  it.skipIf(!openssl)('a certificate that cannot be trusted', async () => {
    const { ca, ...tls } = privateAuthority()
    const url = `${(await ownPostgres({ tls })).url}?sslmode=verify-full`
    await expectRefused(at(url), 'unable to verify', 'Add sslrootcert')
    await expectRefused(at(`${url}&sslrootcert=${ca}`), 'does not match', 'certificate names')
    await expectRefused(at(`${url}&sslrootcert=${ca}.absent`), '.absent', 'certificate files')
  })

  it('each missing right, with the SQL that gives it', async () => {
    const { url, password, sql } = await ownPostgres()
    await startGateway(at(url))
    await sql(`CREATE ROLE guest LOGIN PASSWORD '${password}';
      REVOKE CONNECT ON DATABASE paperclip FROM PUBLIC`)
    const asGuest = (schema: string) => at(url.replace('//paperclip', '//guest'), { schema })
    const follow = async (schema: string, cause: string) =>
      sql((await expectRefused(asGuest(schema), cause, 'run: ')).split('run: ')[1]!)

    await expectRefused(asGuest('Own'), 'permission denied for database', 'CONNECT')
    await sql('GRANT CONNECT ON DATABASE paperclip TO guest')
    await follow('Own', 'may not create a schema')
    expect(await (await startGateway(asGuest('Own'))).list()).toEqual([])
    await follow('paperclip', 'lacks USAGE or CREATE')
    await follow('paperclip', 'belong to the role "paperclip"')
    expect(await (await startGateway(asGuest('paperclip'))).list()).toEqual([])
  })

  it('a read-only replica', async () => {
    const standby = await ownPostgres({ standbyOf: (await ownPostgres()).adminUrl })
    await expectRefused(at(standby.url), 'read-only replica', 'Name the primary')
  })

  it('settings that the store cannot work with', async () => {
    const { url, sql } = await ownPostgres()
    await sql("CREATE DATABASE paperclip1 OWNER paperclip TEMPLATE template0 ENCODING 'LATIN1'")
    await expectRefused(at(`${url}1`), 'LATIN1', 'UTF8')
    await sql('ALTER ROLE paperclip SET default_transaction_isolation = serializable')
    await expectRefused(at(url), 'serializable', 'read committed')
    await sql('ALTER ROLE paperclip SET default_transaction_read_only = on')
    await expectRefused(at(url), 'read-only', 'default_transaction_read_only')
  })

  it("too old a server, judged on a newer one's facts with the version changed", async () => {
    const [facts] = await query((await ownPostgres()).url, FACTS, ['paperclip', 0])
    const judge = (server_version: string) =>
      obstacleIn({ ...facts, settings: { ...facts.settings, server_version } }, 'paperclip')
    expect(judge('14.23 (Debian 14.23-1)')).toBe('it is version 14. Use PostgreSQL 15 or later.')
    expect(judge('9.6.24')).toContain('it is version 9.')
    expect([judge('15.0'), judge('19beta1')]).toEqual([undefined, undefined])
  })

  it('too few connections, whichever limit it is', async () => {
    const step = /Allow \d connections for each gateway/
    const small = await ownPostgres({ settings: { max_connections: 6 } })
    await expectRefused(at(small.url), 'max_connections allows 3', step)
    const { url, sql } = await ownPostgres()
    await sql('ALTER DATABASE paperclip CONNECTION LIMIT 4')
    await expectRefused(at(url), "the database's CONNECTION LIMIT allows 4", step)
    await sql('ALTER ROLE paperclip CONNECTION LIMIT 3')
    await expectRefused(at(url), "the role's CONNECTION LIMIT allows 3", step)
    await sql('ALTER ROLE paperclip CONNECTION LIMIT 0')
    await expectRefused(at(url), 'too many connections', step)
  })

  it.skipIf(!pgbouncer)('faults behind PgBouncer, which needs fewer connections', async () => {
    const postgres = await ownPostgres()
    await postgres.sql('ALTER ROLE paperclip CONNECTION LIMIT 3')
    const url = await throughPgBouncer(postgres)
    expect((await doctor(at(url)))[0]).toMatchObject({ status: 'ok' })
    await expectRefused(at(url.replace(postgres.password, 'no')), 'failed', 'user and password')
    await expectRefused(at(`${url}s`), 'no such database', 'Create that database')
  })

  it("a newer format or another program's tables, and leave them as they are", async () => {
    const { url, sql } = await ownPostgres()
    await query(
      url,
      `CREATE SCHEMA paperclip;
      CREATE TABLE paperclip.store AS SELECT 999 AS format, '' AS routines;
      CREATE TABLE public.store (address text)`,
    )
    await expectRefused(at(url), 'holds format 999', 'Upgrade')
    await expectRefused(at(url, { schema: 'public' }), 'does not exist', "another program's")
    expect(await sql("SELECT FROM pg_tables WHERE tableowner = 'paperclip'")).toHaveLength(2)
  })
})

it('start-up and the doctor warn of weak settings, and of connections that run short', async () => {
  const weak = await ownPostgres({ settings: { synchronous_commit: 'off', autovacuum: 'off' } })
  await weak.sql('ALTER ROLE paperclip CONNECTION LIMIT 6')
  const settings = /fsync to on.*synchronous_commit to on.*autovacuum to on/
  expect(JSON.stringify((await startGateway(at(weak.url))).logs)).toMatch(settings)
  await weak.sql('ALTER ROLE paperclip CONNECTION LIMIT 7')
  const warnings = JSON.stringify(await doctor(at(weak.url)))
  expect(warnings).toMatch(settings)
  expect(warnings).toMatch(/too few connections left.*allows 7, and \d are in use/)

  const sound = await ownPostgres({ settings: { fsync: 'on' } })
  expect(await doctor(at(sound.url))).toMatchObject([{ status: 'ok' }])
  expect(await sound.sql("SELECT FROM pg_namespace WHERE nspname = 'paperclip'")).toEqual([])
})

it('gateways that start together make the store once', async () => {
  const { postgres, node } = await cluster(echo)
  await postgres.sql(`CREATE SEQUENCE public.made;
    CREATE FUNCTION public.note() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
      PERFORM nextval('public.made') FROM pg_event_trigger_ddl_commands()
      WHERE object_identity LIKE 'paperclip.commit_changes(%';
    END $$;
    CREATE EVENT TRIGGER note ON ddl_command_end EXECUTE FUNCTION public.note()`)
  const nodes = await Promise.all([node(), node(), node(), node()])
  for (const one of [...nodes, await node()]) expect((await one.call()).status).toBe(200)
  expect(await postgres.sql("SELECT nextval('public.made') - 1 AS n")).toEqual([{ n: '1' }])
})

it('schemas are apart', async () => {
  const { node } = await cluster(echo)
  const nodes = await Promise.all(['one', 'One', 'user'].map((schema) => node({ schema })))
  const ids = await Promise.all(nodes.map(async (one) => [(await one.run()).id]))
  expect(await Promise.all(nodes.map((one) => one.list()))).toEqual(ids)
})

it.each([
  [{ url: undefined }, /store\.url/],
  [{ url: 'redis://:hunter2@127.0.0.1' }, /store\.url must be a postgres:\/\//],
  [{ url: 'postgres://ada:hunter2#1@127.0.0.1' }, /store\.url .*percent-encode/],
  [{ schema: 'my app' }, /store\.schema must be 1 to 63/],
  [{ schema: 'pg_runs' }, /store\.schema .*pg_/],
  [{ prefix: 'runs' }, /store\.prefix is not a known field/],
  [{ type: undefined }, /store\.url .*type: postgres/],
])('the settings refuse %j', (store, words) => {
  const loading = () => load(at('postgres://127.0.0.1', store))
  expect(loading).toThrow(words)
  expect(loading).not.toThrow('hunter2')
})
