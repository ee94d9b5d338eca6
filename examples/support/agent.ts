import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { stepCountIs, tool } from 'ai'
import { createAgent } from 'paperclip-protocol/agent'
import { chatHandler } from 'paperclip-protocol/agent/ai-sdk'
import { z } from 'zod'
import { ON_STAND_IN, SUPERVISOR, support } from './contract.js'
import { shopFor } from './shop.js'
import { standIn } from './stand-in.js'

const WEEK_MS = 7 * 24 * 60 * 60 * 1000

const SYSTEM = `You are the support agent of a small shop. This customer's orders are 1042, 1043 and 1044.
Use find_order to learn about an order, and never guess. Use refund_order when the customer asks for a
refund; it asks a supervisor for you. Money takes three to five working days. Be brief. You may use Markdown.`

const inputSchema = z.object({ order_id: z.string().describe("The order's number, such as 1042") })

/** With no `MODEL_URL`, the stand-in answers. */
export function supportAgent({
  MODEL_URL: baseURL,
  MODEL,
  MODEL_API_KEY: apiKey,
}: NodeJS.ProcessEnv) {
  const server =
    baseURL && createOpenAICompatible({ name: 'model', baseURL, apiKey, includeUsage: true })
  const model = server ? server(MODEL || 'default') : standIn

  return createAgent(server ? support : { ...support, description: ON_STAND_IN }, {
    chat: chatHandler((_, run) => {
      const shop = shopFor(run.context.session_id ?? run.id)
      return {
        model,
        system: SYSTEM,
        stopWhen: stepCountIs(10),
        tools: {
          find_order: tool({
            description: "Gives an order's status, items and total.",
            inputSchema,
            execute: ({ order_id }) => shop.find(order_id),
          }),
          refund_order: tool({
            description: 'Refunds a whole order, if a supervisor approves.',
            inputSchema,
            needsApproval: true,
            execute: ({ order_id }) => shop.refund(order_id),
          }),
        },
        approval: {
          scope: SUPERVISOR,
          timeout_ms: WEEK_MS,
          // A supervisor sees only this, so the amount comes from the shop and not from the model.
          question({ input }) {
            const { order_id } = inputSchema.parse(input)
            return `Refund €${shop.total(order_id)} for order ${order_id}?`
          },
        },
      }
    }),
  })
}
