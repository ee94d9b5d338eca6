/**
 * The functions that change the store. Each kind of change is one of them, which takes its arguments
 * as jsonb and the id of the commit, and gives jsonb. Users' JSON travels inside those as strings.
 *
 * A gateway sends all the changes of a moment in one call of `commit_changes`. That locks the row of
 * `store` until it commits, so the commits of all gateways take turns: a guard sees all that came
 * before, nothing deadlocks, and news is numbered in the order in which it can be read.
 */
import { conversationChanges, conversationHelpers } from './conversations.js'
import { counterChanges } from './counters.js'
import { creationChanges } from './creation.js'
import { erasureChanges } from './erasure.js'
import { SETTINGS, type Routine } from './define.js'
import { fileChanges, fileHelpers } from './files.js'
import { laneHelpers } from './lanes.js'
import { leaseChanges, leaseHelpers } from './leases.js'
import { queueChanges, queueHelpers } from './queue.js'
import { signalChanges } from './signals.js'
import { storeChanges, storeHelpers } from './store.js'
import { webhookChanges } from './webhooks.js'

const changes = {
  ...creationChanges,
  ...queueChanges,
  ...leaseChanges,
  ...signalChanges,
  ...conversationChanges,
  ...fileChanges,
  ...counterChanges,
  ...erasureChanges,
  ...storeChanges,
  ...webhookChanges,
} satisfies Record<string, Routine>

export type ChangeName = keyof typeof changes

const define = ([name, body]: [string, Routine]): string => `
CREATE OR REPLACE FUNCTION ${name}(args jsonb, commit_id text) RETURNS jsonb LANGUAGE plpgsql AS $$
${body}
$$;`

const commit = `
CREATE OR REPLACE FUNCTION commit_changes(known_format integer, commit_id text, changes jsonb)
RETURNS jsonb LANGUAGE plpgsql ${SETTINGS} SET lock_timeout = '5s' AS $$
DECLARE
  earlier_news bigint := lock_store(known_format);
  change jsonb;
  result jsonb;
  results jsonb[] := '{}';
  told jsonb;
  jobs jsonb;
BEGIN
  FOR place IN 0 .. jsonb_array_length(changes) - 1 LOOP
    change := changes -> place;
    CASE change ->> 0
      ${Object.keys(changes)
        .map((name) => `WHEN '${name}' THEN result := ${name}(change -> 1, commit_id);`)
        .join('\n      ')}
    END CASE;
    results := array_append(results, result);
  END LOOP;

  jobs := jobs_named(commit_id);
  IF jobs IS NOT NULL THEN
    INSERT INTO handoffs SELECT commit_id, job ->> 'slot', now() FROM jsonb_array_elements(jobs) job
    ON CONFLICT DO NOTHING;
  END IF;
  SELECT jsonb_agg(jsonb_build_object('seq', seq, 'items', items) ORDER BY seq) INTO told
  FROM news WHERE seq > earlier_news;
  IF told IS NOT NULL THEN PERFORM pg_notify(current_schema(), ''); END IF;
  RETURN jsonb_build_object('results', results, 'jobs', jobs, 'news', told);
END $$;`

export const ROUTINES = [
  ...[storeHelpers, laneHelpers, queueHelpers, leaseHelpers, conversationHelpers, fileHelpers],
  ...Object.entries(changes).map(define),
  commit,
].join('\n')
