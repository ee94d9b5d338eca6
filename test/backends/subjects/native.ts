import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { tempFolder } from '../../support/folder.js'
import { contractWith, downAgent, rawAgent } from '../../support/raw-agent.js'
import { SECRET, type Behaviour, type Subject } from '../subject.js'

const contract = contractWith({ input: { type: 'object', required: ['behaviour'] } })
const requests = {
  request: (behaviour: Behaviour) => ({ action: 'work', input: { behaviour } }),
  invalid: { action: 'work', input: {} },
}

const http: Subject = {
  name: '1.2 over HTTP',
  async start() {
    const agent = await rawAgent((attempt) => {
      const { behaviour } = attempt.request.input
      attempt.begin()
      if (behaviour === 'hang') return
      if (behaviour === 'break') return attempt.cut()
      if (behaviour === 'fail') return attempt.fail({ stack: SECRET })
      if (behaviour === 'stream') for (const text of ['a', 'b']) attempt.emit('delta', { text })
      attempt.complete({ done: true })
    }, contract)
    return {
      ...requests,
      config: agent.config,
      absent: (await downAgent()).config,
      counts: () => ({ begun: agent.attempts.length, stopped: agent.cancels.length }),
    }
  },
}

const stdio: Subject = {
  name: '1.2 over stdio',
  async start() {
    const folder = tempFolder()
    const COUNTS = join(folder, 'counts')
    writeFileSync(COUNTS, '')
    const count = (word: string) => readFileSync(COUNTS, 'utf8').split(word).length - 1
    return {
      ...requests,
      config: {
        type: 'stdio',
        command: [process.execPath, fileURLToPath(new URL('native-child.js', import.meta.url))],
        env: { COUNTS, SECRET, CONTRACT: JSON.stringify(contract) },
      },
      absent: { type: 'stdio', command: [join(folder, 'absent')] },
      counts: () => ({ begun: count('begun'), stopped: count('stopped') }),
    }
  },
}

export default [http, stdio]
