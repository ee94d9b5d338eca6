/** The step from format 2 to format 3. */
import type { RunState } from '../../runs/run.js'
import { BLOCK_RUNS } from '../blocks.js'
import { withFailureCode } from '../format-2.js'
import { ACTION, FAILED, FAILURE_CODE, WIDEN_BLOCK } from './expressions.js'
import type { Statements } from './statements.js'

export function toFormat3(sql: Statements): void {
  sql.script(`
  -- Users, scopes and titles are JSON. A number c is never used again.
  CREATE TABLE conversations (
    c INTEGER PRIMARY KEY AUTOINCREMENT,
    user TEXT NOT NULL,
    id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    turns INTEGER NOT NULL,
    open INTEGER NOT NULL, -- how many of its turns are
    ended_at INTEGER NOT NULL, -- the latest among the closed ones
    title TEXT NOT NULL,
    UNIQUE (user, id)
  );
  CREATE INDEX conversations_by_time ON conversations (user, updated_at, id);
  CREATE INDEX conversations_by_end ON conversations (ended_at) WHERE open = 0;

  -- The id and the time are those of the turn's run. It is open until it has an ending.
  CREATE TABLE turns (
    c INTEGER NOT NULL,
    n INTEGER NOT NULL,
    id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    follows INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    branch_id TEXT NOT NULL,
    messages INTEGER NOT NULL, -- this and the next are keys of turn_texts
    ending INTEGER
  );
  CREATE UNIQUE INDEX turns_by_number ON turns (c, n);
  CREATE INDEX turns_by_id ON turns (id, c);
  CREATE INDEX open_turns ON turns (c, n) WHERE ending IS NULL;
  -- JSON that is never updated: a row that grows moves its neighbours, which can leave copies of them.
  CREATE TABLE turn_texts (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
  -- Conversations that are gone, and whose turns are still being removed.
  CREATE TABLE erased_conversations (c INTEGER PRIMARY KEY);

  CREATE TABLE usage (
    created_at INTEGER,
    id TEXT,
    user TEXT,
    tenant TEXT,
    visible_to TEXT,
    spent TEXT NOT NULL,
    PRIMARY KEY (created_at, id)
  ) WITHOUT ROWID;
  CREATE INDEX usage_by_user ON usage (user, created_at, id) WHERE user IS NOT NULL;
  CREATE INDEX usage_by_visible_to ON usage (visible_to, created_at, id) WHERE visible_to IS NOT NULL;

  CREATE TABLE counters (
    until INTEGER,
    series TEXT,
    name TEXT,
    count INTEGER NOT NULL,
    PRIMARY KEY (until, series, name)
  ) WITHOUT ROWID;

  CREATE TABLE webhooks (
    key TEXT PRIMARY KEY,
    receiver TEXT NOT NULL,
    user TEXT NOT NULL,
    until INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    tries INTEGER NOT NULL,
    message TEXT NOT NULL,
    response TEXT
  );
  CREATE INDEX webhooks_by_due ON webhooks (receiver, due_at);
  CREATE INDEX webhooks_by_user ON webhooks (user);
  CREATE INDEX webhooks_by_until ON webhooks (until)`)
  createFileTables(sql)
  indexForLists(sql)
  indexFailureCodes(sql)
}

/** It rewrites the state of each run that failed. */
function indexFailureCodes(sql: Statements): void {
  const failed = `SELECT n FROM runs INDEXED BY runs_by_status WHERE status != 'completed' AND ${FAILED}`
  const ending = 'SELECT body FROM chunks WHERE key = (? << 20) + CAST(? AS INTEGER)'
  for (const [n] of sql.all<[number]>(failed)) {
    const [text] = sql.first<[string]>('SELECT state FROM runs WHERE n = ?', [n])!
    const old = JSON.parse(text) as RunState
    const [chunk] = sql.first<[string]>(ending, [n, old.last_seq]) ?? []
    if (!chunk) continue
    sql.run('UPDATE runs SET state = ? WHERE n = ?', [
      JSON.stringify(withFailureCode(old, chunk)),
      n,
    ])
  }
  sql.script(`
  CREATE INDEX runs_by_code ON runs (${FAILURE_CODE}) WHERE ${FAILED};
  CREATE INDEX runs_by_user_and_code ON runs (user, ${FAILURE_CODE}) WHERE ${FAILED};
  CREATE INDEX runs_by_agent_and_code ON runs (agent_id, ${FAILURE_CODE}) WHERE ${FAILED}`)
}

/** It reads every run, but writes only a few rows for each block. */
function indexForLists(sql: Statements): void {
  sql.script(`
  ALTER TABLE runs ADD COLUMN conversation_id TEXT;
  CREATE INDEX runs_by_conversation ON runs (conversation_id) WHERE conversation_id IS NOT NULL;
  CREATE INDEX runs_by_conversation_and_user ON runs (conversation_id, user)
    WHERE conversation_id IS NOT NULL;

  -- When the runs of one block and action were created. The action is JSON.
  CREATE TABLE blocks (
    block INTEGER,
    agent_id TEXT,
    action TEXT,
    earliest INTEGER NOT NULL,
    latest INTEGER NOT NULL,
    PRIMARY KEY (block, agent_id, action)
  ) WITHOUT ROWID;
  INSERT INTO blocks SELECT n / ${BLOCK_RUNS}, agent_id, ${ACTION}, created_at, created_at
    FROM runs WHERE true ${WIDEN_BLOCK}`)
}

function createFileTables(sql: Statements): void {
  sql.script(`
  CREATE TABLE files (
    id TEXT PRIMARY KEY,
    user TEXT NOT NULL, -- as JSON
    bytes INTEGER NOT NULL,
    look_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    version INTEGER NOT NULL,
    saved_by TEXT, -- as JSON
    reference INTEGER -- a key of file_references, which like turn_texts is never updated
  ) WITHOUT ROWID;
  CREATE INDEX files_by_user ON files (user, id);
  CREATE INDEX files_by_look ON files (look_at);
  CREATE TABLE file_references (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
  CREATE TABLE file_totals (user TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;

  -- A holder is in the form that holderKey gives it.
  CREATE TABLE file_names (
    holder TEXT,
    file_id TEXT,
    named_at INTEGER NOT NULL,
    PRIMARY KEY (holder, file_id)
  ) WITHOUT ROWID;
  CREATE INDEX file_names_by_file ON file_names (file_id, holder);
  -- Runs and conversations that are gone, and whose names are still being removed.
  CREATE TABLE erased_holders (holder TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TRIGGER run_erased AFTER DELETE ON runs BEGIN
    INSERT OR IGNORE INTO erased_holders SELECT holder FROM file_names
      WHERE holder = old.created_at || ':' || old.id LIMIT 1;
  END;
  CREATE TRIGGER conversation_erased AFTER DELETE ON conversations BEGIN
    INSERT OR IGNORE INTO erased_holders SELECT holder FROM file_names
      WHERE holder = old.created_at || ':' || old.user || ':' || old.id LIMIT 1;
  END`)
}
