// A 1.0 or flat agent on stdio. It acts out `behaviour`, or writes `lines` as they are.
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const flat = process.argv[2] === 'flat'
const write = (line) => console.log(typeof line === 'string' ? line : JSON.stringify(line))
const say = (type, payload) => write(flat ? { type, payload } : { version: '1.0', type, payload })
const succeed = (data) =>
  flat ? say('result', data) : say('response', { data, status: 'success' })

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line)
  const { behaviour, lines, after_ms = 0 } = flat ? request.payload : request.payload.input
  appendFileSync(process.env.PIDS, `${process.pid}\n`)
  if (behaviour === 'hang') continue
  if (behaviour === 'break') process.exit(1)
  for (const percent of behaviour === 'stream' ? [10, 20] : []) {
    if (flat) say('progress', { percent })
    else say('event', { event: 'progress', payload: { percent } })
  }
  const stack = process.env.SECRET
  if (lines) lines.forEach(write)
  else if (behaviour !== 'fail') setTimeout(succeed, after_ms, { request, pid: process.pid })
  else if (flat) say('error', { message: 'No luck', stack })
  else say('response', { data: null, status: 'error', metadata: { error: 'No luck', stack } })
}
process.exit()
