import { chatAction, defineContract } from '../../src/protocol/index.js'

/** A contract whose one action is a `chatAction()`, as JSON. */
export const chatContract = JSON.parse(
  JSON.stringify(
    defineContract({ agent_id: 'worker', version: '1.0.0', actions: { work: chatAction() } }),
  ),
)

export const chatWork = chatContract.actions.work
