/** Writes the runs of `fill.ts` into PostgreSQL. The server copies a few models, with new ids and times. */
import { toChunks } from '../src/gateway/stores/chunks.js'
import { withClient } from '../src/gateway/stores/postgres/client.js'
import { migrate } from '../src/gateway/stores/postgres/migrations.js'
import { addToBlocks } from '../src/gateway/stores/postgres/routines/creation.js'
import { headerColumns } from '../src/gateway/stores/postgres/rows.js'
import { fillCounts, modelRuns, PERIOD, RUNS_A_SESSION, SPAN_MS } from './fill.js'

const MODELS = `CREATE TEMP TABLE models AS SELECT * FROM json_to_recordset($1) AS (
  place integer, id text, user_id text, agent_id text, action text, session_id text, parent_id text, status text,
  failure_code text, header text, state text, request text, last integer, body text)`

const copies = (count: number, start: number): string => `
CREATE TEMP VIEW copies AS
SELECT models.*, i + 1 AS n, md5(i::text)::uuid::text AS uuid, substr(id, 4) AS model_uuid,
  'pc-' || md5((i - i % ${RUNS_A_SESSION})::text)::uuid AS parent, 'session-' || i / ${RUNS_A_SESSION} AS session,
  ${start} + i::bigint * ${SPAN_MS} / ${count} AS time
FROM generate_series(0, ${count - 1}) i, LATERAL (SELECT * FROM models WHERE place = i % ${PERIOD} LIMIT 1) models;

INSERT INTO runs (n, id, created_at, ended_at, user_id, agent_id, action, session_id, parent_id, status,
  failure_code, header, state)
SELECT n, 'pc-' || uuid, time, time + 5, user_id, agent_id, action, session,
  CASE WHEN parent_id IS NOT NULL THEN parent END, status, failure_code,
  replace(replace(replace(replace(header, model_uuid, uuid), coalesce(parent_id, parent), parent),
    session_id, session), '${start}', time::text),
  replace(replace(state, model_uuid, uuid), '${start + 5}', (time + 5)::text)
FROM copies;${addToBlocks('runs')};
INSERT INTO requests SELECT n, replace(request, session_id, session) FROM copies;
INSERT INTO chunks SELECT n, last, replace(body, model_uuid, uuid) FROM copies;
INSERT INTO tracebacks SELECT n, 'tb-' || uuid FROM copies WHERE status <> 'completed';
SELECT setval('run_numbers', ${count})`

/** Makes the store, and gives its runs' ids, oldest first. */
export async function fillPostgres(url: string, schema: string, count: number): Promise<string[]> {
  await migrate({ type: 'postgres', url, schema, takeover_ms: 15_000 })
  const start = Date.now() - SPAN_MS
  const models = modelRuns(start).map(({ header, state, request, entries }, place) => {
    const [last, body] = toChunks(entries)[0]!
    const { status, failure_code } = state
    const texts = { state: JSON.stringify(state), request: JSON.stringify(request) }
    return { place, ...headerColumns(header), status, failure_code, ...texts, last, body }
  })
  await fillCounts({ type: 'postgres', url, schema }, count, start)
  return withClient(url, async (client) => {
    await client.query(`SET search_path = ${schema}; SET jit = off`)
    await client.query(MODELS, [JSON.stringify(models)])
    await client.query(`CREATE INDEX ON models (place); ANALYZE models; ${copies(count, start)}`)
    // A store that has grown over six days has had these, and they would fall on the measurement.
    await client.query('VACUUM ANALYZE runs, blocks, requests, chunks, tracebacks, counters')
    await client.query('CHECKPOINT')
    const { rows } = await client.query<{ id: string }>('SELECT id FROM runs ORDER BY n')
    return rows.map(({ id }) => id)
  })
}
