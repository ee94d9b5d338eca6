/** What the stand-in says. It matches a few English words and an order's number, and no more. */
import type { Order, Refund } from './shop.js'
import type { Prompt } from './stand-in.js'

interface Reply {
  text: string
  call?: { tool: 'find_order' | 'refund_order'; order_id: string }
}

const NUMBERS = '**1042**, **1043** and **1044**'

const POLICY = `Here is how refunds work:

1. **You tell me the order's number.** I look it up, and check that it has not been refunded.
2. **A supervisor approves it.** You can close this page meanwhile, and the request will wait.
3. **The money goes back** to the card that you paid with, in three to five working days.

To start one, say something like *Refund order 1043*.`

const HELP = `I can help with three things:

- **Finding an order**, as in *Where is order 1042?*
- **Refunding one**, as in *Refund order 1043*
- **Explaining how refunds work**

Your orders are ${NUMBERS}.`

const wantsRefund = (text = '') => /refund|money back|return/i.test(text)
const numberIn = (text: string) => /\b\d{3,10}\b/.exec(text)?.[0]

export function replyTo(prompt: Prompt): Reply {
  const said = prompt.flatMap(({ role, content }) =>
    role === 'user' ? content.map((part) => (part.type === 'text' ? part.text : '')).join(' ') : [],
  )
  const latest = said.at(-1) ?? ''
  // A bare number answers the question of which order is meant.
  const refund = wantsRefund(/^\W*\d+\W*$/.test(latest) ? said.at(-2) : latest)

  const last = prompt.at(-1)
  const result = last?.role === 'tool' && last.content.find((part) => part.type === 'tool-result')
  if (result) {
    const { toolName, output } = result
    if (toolName === 'refund_order') {
      return { text: output.type === 'json' ? paid(output.value as unknown as Refund) : UNPAID }
    }
    if (output.type === 'json') return found(output.value as unknown as Order, refund)
    return { text: `I could not find that order. Yours are ${NUMBERS}.` }
  }

  const files = last?.role === 'user' ? last.content.filter((part) => part.type === 'file') : []
  if (files.length > 0 && !numberIn(latest)) {
    const what = files.length > 1 ? `${files.length} files` : 'file'
    return {
      text: `Thank you, I have your ${what}. Which order is this about? Yours are ${NUMBERS}.`,
    }
  }
  if (refund && !numberIn(latest) && /\b(how|policy)\b/i.test(latest)) return { text: POLICY }
  if (!refund && !numberIn(latest) && !/order|where|status|arrive/i.test(latest)) {
    return { text: /thank/i.test(latest) ? 'You are welcome.' : HELP }
  }
  const order_id = said.map(numberIn).findLast(Boolean)
  if (!order_id) return { text: `Which order do you mean? Yours are ${NUMBERS}.` }
  return { text: 'Let me look that up.', call: { tool: 'find_order', order_id } }
}

function found({ order_id, status, delivery, items, total_euros }: Order, refund: boolean): Reply {
  if (status === 'refunded') return { text: `Order **${order_id}** has already been refunded.` }
  if (refund) {
    const text = `Order **${order_id}** came to **€${total_euros}**. A refund needs a supervisor's approval, so I am asking for it now.`
    return { text, call: { tool: 'refund_order', order_id } }
  }
  const lines = [
    `Order **${order_id}** has been **${status}**. ${delivery}`,
    '',
    '| Item | Quantity | Amount |',
    '| :-- | --: | --: |',
    ...items.map(({ name, quantity, euros }) => `| ${name} | ${quantity} | €${euros} |`),
    `| **Total** | | **€${total_euros}** |`,
  ]
  return { text: lines.join('\n') }
}

const paid = ({ order_id, refunded_euros }: Refund) =>
  `Done. **€${refunded_euros}** for order ${order_id} is on its way back to your card, and should be there in three to five working days.`

const UNPAID = 'I am sorry: the refund did not go through, so nothing has been paid back.'
