import type { Turn, TurnPage } from 'paperclip-protocol'
import { useCallback } from 'react'
import { go, href, type Query } from '../address.js'
import { shortId, tokens } from '../format.js'
import { client } from '../gateway.js'
import { List, Pager } from '../lists/list.js'
import { useLive, type Source } from '../lists/use-live.js'
import { Disclosure, Json, Status, Text } from '../parts.js'
import { usePoll } from '../use-poll.js'

const turns: Source<Query, TurnPage> = {
  name: 'turns',
  load: ({ id = '', user_id, through, cursor }) =>
    client.turns(id, { user_id, through, cursor, limit: 20 }),
  gapMs: 1000,
}

/** One branch of a conversation, to read. */
export function ConversationPage({ query }: { query: Query }) {
  const { id, user_id, cursor } = query
  return (
    <>
      <div className="heading">
        <h1>
          Conversation <code className="id muted">{id}</code>
        </h1>
        <a href={href('runs', { conversation_id: id, user_id })}>See its runs</a>
      </div>
      <List name="Turns" of={useLive(turns, query)}>
        {(page) => (
          <>
            {page.turns.map((turn) => (
              <Exchange key={turn.paperclip_id} turn={turn} query={query} />
            ))}
            <Pager
              cursor={cursor}
              next={page.next_cursor}
              turn={(cursor) => go('conversation', { ...query, cursor })}
            />
          </>
        )}
      </List>
    </>
  )
}

/** A part that is not text, such as a file, is named by its type. */
function textOf({ content }: Turn['messages'][number]): string {
  if (typeof content === 'string') return content
  return content
    .map(({ type, text }) => (typeof text === 'string' ? text : `[${String(type)}]`))
    .join('\n')
}

/** Only a turn's run says whether its result was partial, so that is lost once the run is swept. */
function TurnStatus({ turn: { paperclip_id, status } }: { turn: Turn }) {
  const load = useCallback(
    async () =>
      status === 'completed' ? client.runs({ id_prefix: paperclip_id, limit: 1 }) : undefined,
    [paperclip_id, status],
  )
  return <Status of={status} partial={usePoll(load).value?.runs[0]?.partial} />
}

function Exchange({ turn, query }: { turn: Turn; query: Query }) {
  const { paperclip_id: id, messages, parts, alternatives, usage, failure } = turn
  const next = alternatives[(alternatives.indexOf(id) + 1) % alternatives.length]
  return (
    <article className="turn">
      <h2>User</h2>
      <div className="said">
        <Text text={messages.map(textOf).join('\n\n') || 'This turn was deleted.'} prose />
      </div>
      <h2>Agent</h2>
      <div>
        {parts.map((part, at) =>
          part.type === 'tool' ? (
            <Disclosure
              key={at}
              summary={
                <>
                  <code>{part.name}</code> <Status of={part.status} />
                </>
              }
            >
              <Json value={{ input: part.input, output: part.output, error: part.error }} />
            </Disclosure>
          ) : part.type === 'reasoning' ? (
            <Disclosure key={at} summary="Reasoning">
              <Text text={part.text} prose />
            </Disclosure>
          ) : (
            <Text key={at} text={part.text} prose />
          ),
        )}
        {failure && (
          <p className="lead question">
            <code className="bad">{failure.code}</code> {failure.error}
          </p>
        )}
        <div className="row muted">
          <TurnStatus turn={turn} />
          <a href={href('run', { id })}>
            <code>{shortId(id)}</code>
          </a>
          {usage && <span>Tokens: {tokens(usage)}</span>}
          {alternatives.length > 1 && (
            <a href={href('conversation', { ...query, cursor: undefined, through: next })}>
              Version {alternatives.indexOf(id) + 1} of {alternatives.length}: see the next
            </a>
          )}
        </div>
      </div>
    </article>
  )
}
