import { randomUUID } from 'node:crypto'
import type { Side } from './side.js'

interface Reply {
  result?: {
    task?: { status: { state: string }; artifacts?: { parts: { data?: { text: string } }[] }[] }
  }
}

function sendMessage(messageId: string, text: string): string {
  const message = { messageId, role: 'ROLE_USER', parts: [{ data: { text } }] }
  return JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } })
}

export const a2aSdk: Side = {
  name: 'A2A SDK, in memory',
  start: (rig, agent) => rig.startProgram('a2a-server', agent.url),
  async echo(connections, text) {
    const { body } = await connections.request({
      path: '/a2a',
      method: 'POST',
      headers: { 'content-type': 'application/json', 'a2a-version': '1.0' },
      body: sendMessage(randomUUID(), text),
    })
    const reply = (await body.json()) as Reply
    const task = reply.result?.task
    const completed = task?.status.state === 'TASK_STATE_COMPLETED'
    return completed ? task.artifacts?.[0]?.parts[0]?.data?.text : reply
  },
  wrk: {
    path: '/a2a',
    headers: ['a2a-version: 1.0'],
    body: sendMessage('message-NUMBER', 'call NUMBER'),
    reply: 'TASK_STATE_COMPLETED.-"artifacts".-"text":"call (%d+)"',
  },
}
