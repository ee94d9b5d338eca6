/** Answers each request with the line in the file that REPLIES names under its method or type. */
import { readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const replies = JSON.parse(readFileSync(process.env.REPLIES, 'utf8'))
for await (const line of createInterface({ input: process.stdin })) {
  const { method, type, id, payload } = JSON.parse(line)
  const reply = replies[method ?? type]
  if (reply) console.log(reply.replace('"$ID"', JSON.stringify(id ?? payload.paperclip_id)))
}
