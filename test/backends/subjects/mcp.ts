import { join } from 'node:path'
import { tempFolder } from '../../support/folder.js'
import { reservePort } from '../../support/servers.js'
import { KINDS } from '../mcp-servers.js'
import type { Subject } from '../subject.js'

export default KINDS.map(({ name, isChild, start }): Subject => ({
  name,
  start: async () => ({
    ...(await start()),
    absent: isChild
      ? { type: 'mcp', command: [join(tempFolder(), 'absent')] }
      : { type: 'mcp', url: (await reservePort()).url },
    request: (behaviour) => ({ action: 'work', input: { behaviour } }),
    invalid: { action: 'work', input: {} },
  }),
}))
