import { count, moment } from '../format.js'
import { api } from '../gateway.js'
import { List } from '../lists/list.js'
import { useLive, type Source } from '../lists/use-live.js'
import { Empty } from '../parts.js'
import type { ReceiverStatus } from '../replies.js'

const receivers: Source<null, ReceiverStatus[]> = {
  name: 'webhooks',
  load: async () => (await api<{ webhooks: ReceiverStatus[] }>('webhooks')).webhooks,
  // No event tells of a delivery.
  watch: [],
  everyMs: 3000,
}

/** A webhook is tried for a day, so an older failure is not of one that still waits. */
const TRIED_MS = 86_400_000

const isFailing = ({ pending, last_failure }: ReceiverStatus): boolean =>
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

function Row({ receiver }: { receiver: ReceiverStatus }) {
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
