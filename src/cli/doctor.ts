import type { Command } from 'commander'
import type { Check } from '../tooling/doctor/check.js'
import { whenStopped } from '../tooling/signals.js'
import { EXIT } from './exit.js'
import { duration, examples } from './options.js'
import { servingCommand, type ServeOptions } from './serve-options.js'
import { line, print, printJson } from './terminal.js'

interface DoctorOptions extends ServeOptions {
  timeoutMs: number
  json?: boolean
}

const INDENT = ' '.repeat(26)

export function doctorCommand(): Command {
  return servingCommand('doctor')
    .description('Find the broken layer of a set-up, and say how to fix it.')
    .option('--timeout-ms <ms>', 'how long each agent has', duration, 10_000)
    .option('--json', 'print the checks as JSON')
    .addHelpText('after', examples('doctor --config paperclip.yaml'))
    .action(doctor)
}

async function doctor({ json, ...setup }: DoctorOptions): Promise<void> {
  const { diagnose } = await import('../tooling/doctor/doctor.js')
  const signal = whenStopped()
  const checks = await diagnose({ ...setup, signal })
  if (signal.aborted) return void (process.exitCode = EXIT.cancelled)

  const faults = checks.filter(({ status }) => status === 'failed').length
  if (faults > 0) process.exitCode = EXIT.failed
  if (json) return printJson({ ok: faults === 0, checks })
  checks.forEach((check, at) => {
    if (check.agent_id !== checks[at - 1]?.agent_id) print(`\nAgent ${check.agent_id}`)
    print(rowsOf(check).map(line).join(`\n${INDENT}`))
  })
  print(`\n${faults || 'No'} fault${faults === 1 ? '' : 's'} found.`)
}

function rowsOf({ status, layer, message, output = [], fix }: Check): string[] {
  const label = `  ${(status === 'failed' ? 'FAILED' : status).padEnd(9)}${layer.replace('_', ' ')}`
  return [
    ...(label.padEnd(INDENT.length) + message).split('\n'),
    ...output.map((row) => `| ${row}`),
    ...(fix ? [`Fix: ${fix}`] : []),
  ]
}
