#!/usr/bin/env node
import { report } from './exit.js'
import { program } from './program.js'

for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error
    // The reader, such as `head`, has all that it wants. A gateway outlives its log's reader.
    if (stream === process.stdout && !['serve', 'dev'].includes(program.args[0]!)) process.exit()
  })
}

await program.parseAsync().catch(report)
