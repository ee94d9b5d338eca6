import type { ConversationPage } from 'paperclip-protocol'
import { go, href, type Query } from '../address.js'
import { moment } from '../format.js'
import { client } from '../gateway.js'
import { Typed } from '../lists/filters.js'
import { List, Pager } from '../lists/list.js'
import { watchRuns } from '../lists/run-changes.js'
import { useLive, type Source } from '../lists/use-live.js'
import { Empty } from '../parts.js'
import type { Overview } from '../replies.js'

const conversations: Source<Query, ConversationPage> = {
  name: 'conversations',
  load: ({ user_id, cursor }) => client.conversations({ user_id, cursor }),
  // The stream of conversations covers only one's own. Another user's turns show as runs.
  watch: [(changed) => client.watchConversations(changed), watchRuns],
}

export function ConversationsPage({ overview, query }: { overview: Overview; query: Query }) {
  const { user_id, cursor } = query
  const live = useLive(conversations, { user_id, cursor })
  return (
    <>
      <h1>Conversations</h1>
      {overview.admin && (
        <div className="filters">
          <Typed
            label="User"
            placeholder={overview.user_id}
            value={user_id}
            change={(user_id) => go('conversations', { user_id })}
          />
        </div>
      )}
      <List name="Conversations" of={live}>
        {(page) => (
          <>
            {page.conversations.length === 0 ? (
              <Empty title="No conversations">
                {user_id ?? overview.user_id} has none yet.{' '}
                {overview.admin && 'Enter a user’s id to see theirs.'}
              </Empty>
            ) : (
              <table>
                <thead>
                  <tr>
                    <th>Begins with</th>
                    <th className="wide">Conversation</th>
                    <th className="number">Last turn</th>
                  </tr>
                </thead>
                <tbody>
                  {page.conversations.map(({ conversation_id: id, title, updated_at }) => (
                    <tr key={id}>
                      <td className="name">
                        <a href={href('conversation', { id, user_id })}>{title || 'No text'}</a>
                      </td>
                      <td className="wide name muted">
                        <code>{id}</code>
                      </td>
                      <td className="number muted">{moment(updated_at)}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
            )}
            <Pager
              cursor={cursor}
              next={page.next_cursor}
              turn={(cursor) => go('conversations', { user_id, cursor })}
            />
          </>
        )}
      </List>
    </>
  )
}
