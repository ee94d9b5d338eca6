/** Three invented orders. Refunds are kept in memory, for each conversation apart. */
import { AgentError } from 'paperclip-protocol/agent'

export interface Order {
  order_id: string
  status: 'shipped' | 'delivered' | 'refunded'
  delivery: string
  items: { name: string; quantity: number; euros: number }[]
  total_euros: number
}

export interface Refund {
  order_id: string
  refunded_euros: number
}

const ORDERS: Omit<Order, 'total_euros'>[] = [
  {
    order_id: '1042',
    status: 'shipped',
    delivery: 'It left our warehouse yesterday, and should arrive in two days.',
    items: [
      { name: 'Oak desk shelf', quantity: 1, euros: 89 },
      { name: 'Felt desk mat', quantity: 2, euros: 48 },
    ],
  },
  {
    order_id: '1043',
    status: 'delivered',
    delivery: 'It was handed over at the door four days ago.',
    items: [{ name: 'Brass reading lamp', quantity: 1, euros: 129 }],
  },
  {
    order_id: '1044',
    status: 'delivered',
    delivery: 'It was left in a parcel locker last week.',
    items: [{ name: 'Linen notebook', quantity: 3, euros: 36 }],
  },
]

const refunded = new Set<string>()

export function shopFor(conversation: string) {
  function read(order_id: string): Order {
    const order = ORDERS.find((each) => each.order_id === order_id)
    if (!order) throw new AgentError(`There is no order ${order_id}.`)
    const total_euros = order.items.reduce((sum, { euros }) => sum + euros, 0)
    const status = refunded.has(`${conversation} ${order_id}`) ? 'refunded' : order.status
    return { ...order, status, total_euros }
  }

  // The gateway logs what an agent writes to stderr.
  return {
    total: (order_id: string) => read(order_id).total_euros,
    find(order_id: string): Order {
      console.error(`Looking up order ${order_id}`)
      return read(order_id)
    },
    refund(order_id: string): Refund {
      console.error(`Refunding order ${order_id}`)
      const { status, total_euros } = read(order_id)
      if (status === 'refunded') throw new AgentError(`Order ${order_id} is already refunded.`)
      refunded.add(`${conversation} ${order_id}`)
      return { order_id, refunded_euros: total_euros }
    },
  }
}
