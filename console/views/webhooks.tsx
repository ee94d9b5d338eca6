import { count, moment } from '../format.js'
import { getJson, url } from '../gateway.js'
import { List } from '../lists/list.js'
import { noEvents, useLive, type Source } from '../lists/use-live.js'
import { Empty } from '../parts.js'

interface Receiver {
  name: string
  pending: number
  last_failure: { at: string; cause: string } | null
}

const receivers: Source<null, Receiver[]> = {
  name: 'webhooks',
  load: async () =>
    (await getJson<{ webhooks: Receiver[] }>(`${url}/api/paperclip/webhooks`)).webhooks,
  watch: noEvents,
  everyMs: 3000,
}

/** A webhook is tried for a day, so an older failure is not of one that still waits. */
const TRIED_MS = 86_400_000

const isFailing = ({ pending, last_failure }: Receiver): boolean =>
  pending > 0 && !!last_failure && Date.now() - Date.parse(last_failure.at) < TRIED_MS

export function WebhooksPage() {
  return (
    <>
      <div className="heading">
        <h1>Webhooks</h1>
        <span className="muted">Each is tried again for a day</span>
      </div>
      <List name="Webhooks" of={useLive(receivers, null)}>
        {(all) =>
          all.length === 0 ? (
            <Empty title="No webhooks">
              Add a receiver under <code>webhooks</code> in the gateway’s configuration.
            </Empty>
          ) : (
            <table className="stacked">
              <thead>
                <tr>
                  <th>Receiver</th>
                  <th>Status</th>
                  <th>Waiting</th>
                  <th>Last failure</th>
                </tr>
              </thead>
              <tbody>
                {[...all.filter(isFailing), ...all.filter((one) => !isFailing(one))].map((one) => (
                  <Row key={one.name} receiver={one} />
                ))}
              </tbody>
            </table>
          )
        }
      </List>
    </>
  )
}

function Row({ receiver }: { receiver: Receiver }) {
  const { name, pending, last_failure } = receiver
  const [tone, status] = isFailing(receiver)
    ? ['failed', 'Failing']
    : pending > 0
      ? ['running', 'Sending']
      : ['completed', 'Nothing waits']
  return (
    <tr>
      <td className="name">
        <b>{name}</b>
      </td>
      <td data-label="Status">
        <span className={`status ${tone}`}>{status}</span>
      </td>
      <td data-label="Waiting">{count(pending)}</td>
      <td className="name" data-label="Last failure">
        {last_failure ? (
          <>
            {last_failure.cause}
            <small>{moment(last_failure.at)}</small>
          </>
        ) : (
          <span className="muted">None</span>
        )}
      </td>
    </tr>
  )
}
