/** From an agent's card to a contract. A card has no schemas, so all skills have one shape. */
import { createHash } from 'node:crypto'
import type { AgentCard, AgentSkill } from '@a2a-js/sdk'
import type { ActionContract, AgentContract } from '../../../protocol/messages.js'
import { actionOf, CHAT, object, string } from '../foreign/contracts.js'

export const SEND_MESSAGE = 'send_message'

const TIMEOUT_MS = 600_000
/** Leaves room for a suffix in the longest name of an action. */
const MAX_STEM = 119

const context_id = { ...string, description: 'From an earlier result, to continue from it.' }

const message = {
  ...object({
    text: { ...string, minLength: 1 },
    data: { type: ['object', 'array', 'string', 'number', 'boolean'] },
    context_id,
  }),
  additionalProperties: false,
  if: { required: ['data'] },
  else: { required: ['text'] },
}

/** Open, so that a request for a model, with its options, can fall back to it. */
const messages = object(
  { messages: { type: 'array', minItems: 1, items: object({ role: string }, 'role') }, context_id },
  'messages',
)

const part = object({
  text: string,
  data: {},
  url: string,
  raw: { ...string, description: 'The bytes of a file, in base64.' },
  filename: string,
  media_type: string,
})

const artifact = object(
  { artifact_id: string, name: string, description: string, parts: { type: 'array', items: part } },
  'artifact_id',
  'parts',
)

const reply = {
  text: string,
  data: { description: 'The last data part.' },
  artifacts: { type: 'array', items: artifact },
  context_id: string,
  task_id: string,
}

const completion = { finish_reason: string, usage: { type: ['object', 'null'] } }

const action = (description: string): ActionContract => ({
  description,
  timeout_ms: TIMEOUT_MS,
  input: message,
  output: object(reply, 'text', 'artifacts'),
})

function stemOf(id: string): string {
  const name = actionOf(id, 'skill')
  return (name === CHAT || name === SEND_MESSAGE ? `skill_${name}` : name).slice(0, MAX_STEM)
}

/** The skills by the names of their actions, which do not depend on the card's order. */
export function skillsOf(card: AgentCard): Map<string, AgentSkill> {
  const skills = [...new Map(card.skills.map((skill) => [skill.id, skill])).values()]
  const uses = new Map<string, number>()
  for (const { id } of skills) uses.set(stemOf(id), (uses.get(stemOf(id)) ?? 0) + 1)
  const nameOf = (id: string): string => {
    const stem = stemOf(id)
    if (stem === id || uses.get(stem) === 1) return stem
    return `${stem}_${createHash('sha256').update(id).digest('hex').slice(0, 8)}`
  }
  return new Map(skills.map((skill) => [nameOf(skill.id), skill]))
}

export function contractOf(card: AgentCard, skills: Map<string, AgentSkill>): AgentContract {
  const actions: Record<string, ActionContract> = {
    [SEND_MESSAGE]: action('Sends the agent a message, with no skill named.'),
    [CHAT]: {
      ...action('Continues a conversation with the agent.'),
      input: messages,
      output: object({ ...reply, ...completion }, 'text', 'artifacts', 'finish_reason', 'usage'),
    },
  }
  for (const [name, skill] of skills) actions[name] = action(skill.description || skill.name)
  const description = card.description || card.name
  return { agent_id: 'a2a', version: card.version || '0.0.0', description, actions }
}
