import type { Client } from '../client/client.js'
import { own } from '../protocol/json.js'
import type { Question, RunSnapshot } from '../protocol/messages.js'

/** Deals out the values of `--answer` to a run's questions, in order. */
export function givenAnswers(client: Client, id: string, answers: readonly string[]) {
  /** The questions so far. One that is asked again keeps its place. */
  let asked: string[] = []
  let snapshot: Promise<RunSnapshot> | undefined
  let serving: string | undefined
  const run = () => (snapshot ??= client.snapshot(id))

  async function isDurable(agent_id: string): Promise<boolean> {
    const { action } = await run()
    const contract = (await client.agents()).find((one) => one.agent_id === agent_id)
    return own(contract?.actions, action)?.durable === true
  }

  return {
    /** Only with auth off, where everyone is `local`, may a run's own user be its supervisor. */
    mayAnswer: async ({ scope }: Question): Promise<boolean> =>
      scope === undefined || (await run()).user_id === 'local',

    take({ question_id, question }: Question): string | undefined {
      const key = JSON.stringify([question_id, question])
      if (!asked.includes(key)) asked.push(key)
      return answers[asked.indexOf(key)]
    },

    /** Another attempt asks from the first, unless it has the answers among its steps. */
    async retried(agent_id: string): Promise<void> {
      if (answers.length === 0) return
      const before = serving ?? (await run()).agent_id
      serving = agent_id
      if (agent_id !== before || !(await isDurable(agent_id))) asked = []
    },
  }
}
