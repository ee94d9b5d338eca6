import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { expect, it } from 'vitest'
import { cancelOf, gate, message, outline, request, startChild } from './wire.js'

async function start() {
  const child = startChild('stdio')
  const output = { messages: [], other: [], stderr: '' }
  child.stderr.on('data', (chunk) => (output.stderr += chunk))
  createInterface(child.stdout).on('line', (line) => {
    if (line.startsWith('{')) output.messages.push(JSON.parse(line))
    else if (line) output.other.push(line)
  })
  const send = (...all) =>
    child.stdin.write(all.map((one) => `${JSON.stringify(one)}\r\n`).join(''))
  const of = (sent) =>
    output.messages.filter(({ payload }) => payload.paperclip_id === sent.payload.paperclip_id)
  send(message('describe'))
  await expect.poll(() => output.messages[0]?.type, { timeout: 50_000 }).toBe('contract')
  return { child, output, send, of }
}

it('is unharmed by what else is written to stdout or stdin', async () => {
  const { child, output, send, of } = await start()
  const sent = request('chatter')
  child.stdin.write('not JSON\n')
  send(message('novel'), sent)
  await expect.poll(() => outline(of(sent))).toEqual(['accepted', 'started', 'completed'])
  await expect.poll(() => output.stderr).toContain('"payload":{}}\nno newline')
  expect(output.other).toEqual(['Loading the model… ', 'straight to the descriptor'])
  expect(output.messages).toHaveLength(4)
})

it('sends the handshakes of all that arrived together before a handler blocks', async () => {
  const { send, of } = await start()
  const blocker = gate()
  const [first, second] = [request('block', blocker.input), request('spell', { word: 'a' })]
  send([first, second])
  await expect.poll(() => outline(of(second))).toEqual(['accepted', 'started'])
  expect(outline(of(first))).toEqual(['accepted', 'started'])
  blocker.open()
  await expect.poll(() => outline(of(second))).toContain('completed')
})

it('keeps runs apart through a repeat, an oversize request, a throw and a cancel', async () => {
  const { output, send, of } = await start()
  const waiting = request('wait')
  const oversize = request('spell', { word: 'a'.repeat(100_000) })
  const failing = request('fail', { deliberate: false })
  send(waiting, waiting, oversize, failing)
  await expect.poll(() => outline(of(failing))).toContain('failed')
  expect(of(oversize)[0].payload.failure.code).toBe('too_large')
  expect(JSON.stringify(output.messages)).not.toContain('hunter2')
  await expect
    .poll(() => output.stderr)
    .toMatch(new RegExp(`${failing.payload.paperclip_id}.*hunter2\n +at `))
  send(cancelOf(waiting))
  await expect
    .poll(() => outline(of(waiting)))
    .toEqual(['accepted', 'started', 'progress', 'failed'])
})

it('aborts its runs and exits when stdin closes', async () => {
  const { child, send, of } = await start()
  const sent = request('wait')
  send(sent)
  await expect.poll(() => outline(of(sent))).toContain('progress')
  child.stdin.end()
  expect(await once(child, 'close')).toEqual([0, null])
  expect(outline(of(sent)).at(-1)).toBe('failed')
})
