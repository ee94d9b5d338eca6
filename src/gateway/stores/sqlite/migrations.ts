/** The store's formats. A new store is made by the same steps that bring an old one up to date. */
import type { AnswerSignal, RunHeader, RunState, Signals } from '../../runs/run.js'
import { StartupError } from '../../startup-error.js'
import { unfinishedCopy } from '../copy/refusals.js'
import { messagesOfDebt, withQuestionMoved, type Debt } from '../format-1.js'
import { audienceOf } from '../questions.js'
import { LIVE, UNSUCCESSFUL } from './expressions.js'
import type { Statements } from './statements.js'
import { toFormat3 } from './to-format-3.js'

/** "PCLP": tells our files from other programs' databases. */
const APPLICATION_ID = 0x50434c50

/** Step n makes format n from the one before. A step that has been released never changes. */
const MIGRATIONS: ((sql: Statements) => void)[] = [createTables, toFormat2, toFormat3]
export const FORMAT = MIGRATIONS.length

/** A table that a store has while `paperclip store copy` has not finished filling it. */
export const COPY_MARK = 'unfinished_copy'

export const isUnfinishedCopy = (sql: Statements): boolean =>
  sql.number(`SELECT count(*) FROM sqlite_schema WHERE name = '${COPY_MARK}'`) > 0 &&
  sql.number('PRAGMA application_id') === APPLICATION_ID

/** Gives the file's format, which is 0 for an empty one. Throws unless this version can use it. */
export function checkFormat(sql: Statements, path: string): number {
  const empty = sql.number('SELECT count(*) FROM sqlite_schema') === 0
  if (!empty && sql.number('PRAGMA application_id') !== APPLICATION_ID) {
    throw new StartupError(`${path} is another program's database. Choose another store.path.`)
  }
  if (isUnfinishedCopy(sql)) throw unfinishedCopy(path)
  const version = sql.number('PRAGMA user_version')
  if (version > FORMAT) {
    throw new StartupError(
      `The store ${path} has format version ${version}, from a newer Paperclip; this one reads up to ${FORMAT}. Upgrade paperclip-protocol, or choose another store.path.`,
    )
  }
  return empty ? 0 : version
}

/** The steps and the new number are one transaction, so a kill leaves the old format or the new. */
export function migrate(sql: Statements, from: number): void {
  sql.transaction(() => {
    upgrade(sql, from)
    // Written even if it is the same, so that a store that cannot be written is found out now.
    sql.script(`PRAGMA user_version = ${FORMAT}`)
  })
}

/** Only the steps. The caller supplies the transaction. */
export function upgrade(sql: Statements, from: number): void {
  for (const step of MIGRATIONS.slice(from)) step(sql)
}

function createTables(sql: Statements): void {
  sql.script(`
  CREATE TABLE runs (
    n INTEGER PRIMARY KEY, -- the order of arrival
    id TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    session_id TEXT,
    parent_id TEXT,
    visible_to TEXT,
    created_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    ended_at INTEGER,
    cache_key TEXT,
    state TEXT NOT NULL,
    signals TEXT NOT NULL,
    header TEXT NOT NULL
  );
  CREATE INDEX runs_by_user ON runs (user);
  CREATE INDEX runs_by_agent ON runs (agent_id);
  CREATE INDEX runs_by_user_and_agent ON runs (user, agent_id);
  -- A plain run that has completed is in none of the rest.
  CREATE INDEX runs_by_session ON runs (session_id) WHERE session_id IS NOT NULL;
  CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
  CREATE INDEX runs_by_cache_key ON runs (cache_key, ended_at) WHERE cache_key IS NOT NULL;
  CREATE INDEX runs_by_status ON runs (status) WHERE status != 'completed';
  CREATE INDEX runs_by_scope ON runs (visible_to) WHERE visible_to IS NOT NULL;
  CREATE INDEX runs_by_scope_and_agent ON runs (visible_to, agent_id) WHERE visible_to IS NOT NULL;
  CREATE INDEX runs_by_user_and_status ON runs (user, status) WHERE ${UNSUCCESSFUL};
  CREATE INDEX runs_by_agent_and_status ON runs (agent_id, status) WHERE ${UNSUCCESSFUL};
  CREATE INDEX runs_by_scope_and_status ON runs (visible_to, status)
    WHERE visible_to IS NOT NULL AND ${UNSUCCESSFUL};

  CREATE TABLE tracebacks (n INTEGER, id TEXT, PRIMARY KEY (n, id)) WITHOUT ROWID;
  CREATE INDEX tracebacks_by_id ON tracebacks (id);

  -- key = (n << 20) + seq. Seq 0 is the request; any other row is events up to seq, one a line.
  CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
  -- Runs that are gone, and whose chunks are still being removed.
  CREATE TABLE erased (n INTEGER PRIMARY KEY);
  CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);

  PRAGMA application_id = ${APPLICATION_ID};
  `)
}

function toFormat2(sql: Statements): void {
  sql.script(`
  -- As in chunks: step records up to the one in the key, counted from 1, one a line.
  CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);

  -- The last four are copies, for lists. The status is the one that readers see.
  CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
  CREATE INDEX parked_by_time ON parked (look_at);
  CREATE INDEX parked_by_user ON parked (user, status);
  CREATE INDEX parked_by_agent_id ON parked (agent_id, status);
  CREATE INDEX parked_by_visible_to ON parked (visible_to, status) WHERE visible_to IS NOT NULL;

  CREATE TABLE questions (n INTEGER PRIMARY KEY, asked_at INTEGER NOT NULL, audience TEXT NOT NULL);
  CREATE INDEX questions_by_time ON questions (asked_at);
  CREATE INDEX questions_by_audience ON questions (audience, asked_at);

  -- The ended runs that the sweep has passed and kept. The note 'swept' says how far it has got.
  CREATE TABLE passed_over (ended_at INTEGER, n INTEGER, PRIMARY KEY (ended_at, n)) WITHOUT ROWID`)
  moveQuestions(sql)
  separateAnswersAndOutbox(sql)
}

function moveQuestions(sql: Statements): void {
  for (const [n] of sql.all<[number]>(`SELECT n FROM runs ${LIVE} AND status = 'input_required'`)) {
    const [header, old] = sql.first<string[]>('SELECT header, state FROM runs WHERE n = ?', [n])!
    const state = withQuestionMoved(JSON.parse(old!) as RunState)
    if (!state?.question) continue
    const audience = audienceOf((JSON.parse(header!) as RunHeader).user, state.question)
    sql.run('UPDATE runs SET state = ? WHERE n = ?', [JSON.stringify(state), n])
    sql.run('INSERT INTO questions VALUES (?, ?, ?)', [n, state.question.asked_at, audience])
  }
}

/**
 * Takes the values of answers out of the records of live runs, and turns debts into outbox messages.
 * It reads no ended run, so those keep their value in `signals`, where `Tables` looks for it.
 */
function separateAnswersAndOutbox(sql: Statements): void {
  sql.script(`
  -- The value of each run's latest answer, as JSON.
  CREATE TABLE answers (n INTEGER PRIMARY KEY, seq INTEGER NOT NULL, value TEXT NOT NULL)`)

  for (const [n] of sql.all<[number]>(`SELECT n FROM runs ${LIVE} AND signals != '{}'`)) {
    const [text] = sql.first<[string]>('SELECT signals FROM runs WHERE n = ?', [n])!
    const signals = JSON.parse(text) as Signals
    if (!signals.answer) continue
    const { value = null, ...answer } = signals.answer as AnswerSignal & { value?: unknown }
    sql.runLarge('INSERT INTO answers', [n, answer.seq, JSON.stringify(value)])
    sql.run('UPDATE runs SET signals = ? WHERE n = ?', [JSON.stringify({ ...signals, answer }), n])
  }

  const debts = "FROM notes WHERE key > 'debt:' AND key < 'debt;'"
  for (const [text] of sql.all<[string]>(`SELECT value ${debts}`)) {
    for (const message of messagesOfDebt(JSON.parse(text) as Debt)) {
      const note = [`outbox:${message.key}`, JSON.stringify(message)]
      sql.run('INSERT OR REPLACE INTO notes VALUES (?, ?)', note)
    }
  }
  sql.run(`DELETE ${debts}`)
}
