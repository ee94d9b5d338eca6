/**
 * Every change to the store is one script, and so is atomic. The keys of format 3, under the prefix:
 *
 *   format            the format's number, or the mark of an unfinished copy
 *   migration         while an upgrade to that format is unfinished, how far it has got
 *   generation        a random id, by which a gateway notices that Redis has lost its keys
 *   count             the last number given to a run
 *   run:ID            a hash: see below
 *   journal:ID        a stream of chunks
 *   steps:ID          a stream of chunks of step records
 *   all, ended, by:…  the indexes: ids scored by number, or for `ended` and `by:cache:` by time
 *   blocks:…          the blocks of runs, scored by their `earliest` time, and by their `latest`
 *   asking, asking:…  the open questions, and those to one audience: see `questionPlace`
 *   live              live runs, scored by when to add their job again if no gateway has taken it
 *   parked            parked runs, which are not live, scored by when they must have a holder
 *   agents            the agents that may have live runs
 *   served            agents, scored by the time until which some gateway says that it has them
 *   active:AGENT      the runs that have a slot
 *   running:AGENT:PARTY  those of one party, which is named by a digest
 *   due:AGENT         the runs that wait, scored by when they are due. Each is also in one of:
 *   lane:AGENT:LANE   those of one lane that could start, scored by rank: see `laneOf`
 *   delayed:AGENT     those that may not start yet, scored by when they may
 *   lanes:AGENT       the lanes that have runs, in the order of their text: see `laneMember`
 *   outbox            a hash of messages
 *   outbox:claims     their keys, scored by when any gateway may take them over
 *   webhook:KEY       a hash: `message`, `response`, `tries`, and its indexes in `due_in` and `user_in`
 *   webhooks:…        their keys: `due:RECEIVER` by when to try, `until` by when to give up, and `of:USER`
 *   value:KEY, values a value, and the set of their keys
 *   conversation:NAME a hash: see below. A name is a user as JSON, a colon and the conversation's id
 *   open:NAME         the numbers of its open turns
 *   conversations:…   one user's, in the order of their text: `updated_at` in 15 digits, and an id
 *   idle              the names of those with no open turn, scored by when the last one ended
 *   usage             a hash of records, by their run's `created_at` in 15 digits and its id
 *   usage:…           those fields in the order of their text: all, one user's, and one scope's
 *   counters:UNTIL:SERIES  a hash of counts, by name
 *   counters          each UNTIL:SERIES, scored by its UNTIL
 *   file:ID           a hash: `user`, `bytes`, `status`, `version`, `saved_by` and `reference`
 *   files:USER        the ids of a user's files, in the order of their text
 *   file-bytes        a hash of each user's total
 *   looks             all files, scored by `look_at`
 *   holders:ID        the `holderKey`s that name a file, scored by when
 *   named:HOLDER      the ids of the files that one names, in the order of their text
 *   early:…           an early cancel, for a minute
 *   callback:UUID     a large callback, until its run's holder has read it
 *   bull:…            BullMQ's
 *
 * A run's hash has `n`, `header`, `request`, `state` and `status`; the signals `cancel`, `nudges`,
 * `child_asked` and `answer`, with `answered` (its `seq`) and `answer_value`; `epoch`, `turn` and
 * `wrote`, which count its leases, jobs and writes; and until the run ends:
 *
 *   agent             whose turn it is
 *   asking, asking_in while it has an open question, its member of `asking`, and its audience's index
 *   lane              the name of its lane, at whichever agent
 *   rank              while it waits
 *   job, slot         the id of the only job that may lease it, and the agent whose slot that has, or ''
 *   held              while it is leased, how many times BullMQ had delivered that job
 *
 * While a run's turn is open, its hash also has `open_turn`. That is '' until the run ends, and then
 * the score with which the run joins `ended` once the turn closes.
 *
 * A conversation's hash has `created_at`, `updated_at`, `ended_at`, `title` and `turns`, and for each
 * turn `link:N`, `body:N` (its messages and its ending) and `n:ID`.
 */
import { conversationScripts } from './conversations.js'
import { counterScripts } from './counters.js'
import { fileScripts } from './files.js'
import { helpers } from './helpers.js'
import { queueScripts } from './queue.js'
import { runScripts } from './runs.js'
import { storeScripts } from './store.js'
import { transferScripts } from './transfer.js'
import { usageScripts } from './usage.js'
import { webhookScripts } from './webhooks.js'

const scripts = {
  ...queueScripts,
  ...runScripts,
  ...conversationScripts,
  ...usageScripts,
  ...fileScripts,
  ...counterScripts,
  ...storeScripts,
  ...webhookScripts,
  ...transferScripts,
}

export type ScriptName = keyof typeof scripts

/** `prefix` and `channel` hold only what the configuration allows, and so need no escaping. */
export function scriptsFor(prefix: string, channel: string, takeoverMs: number) {
  const constants = `local P, CHANNEL, TAKEOVER = '${prefix}', '${channel}', ${takeoverMs}`
  return Object.entries(scripts).map(([name, body]) => ({ name, lua: constants + helpers + body }))
}
