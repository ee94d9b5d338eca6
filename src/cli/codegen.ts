import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { Option, type Command } from 'commander'
import { messageOf } from '../protocol/failures.js'
import { AGENT_ID, AGENT_ID_RULE } from '../protocol/names.js'
import type { Language } from '../tooling/codegen/index.js'
import { WrongCall } from '../tooling/wrong-call.js'
import { EXIT } from './exit.js'
import { examples } from './options.js'
import { readContracts, sourceCommand } from './sources.js'
import { line } from './terminal.js'

/** What the Python SDK's `Agent` is called when it is given no `agent_id`. */
const UNNAMED_PYTHON_AGENT = 'python'

interface CodegenOptions {
  lang: Language
  agentId?: string
  out?: string
  check?: boolean
}

export function codegenCommand(): Command {
  const command = sourceCommand('codegen')
  const lang = new Option('--lang <language>', 'the language to write')
  return command
    .description('Write TypeScript types and a typed contract, or Pydantic 2 models.')
    .addOption(lang.choices(['typescript', 'python']).makeOptionMandatory())
    .option('--agent-id <id>', "the gateway's name for the agent, if the contract has another")
    .option('-o, --out <file>', 'write here instead of to stdout')
    .option('--check', 'write nothing, and exit with 1 if the file of --out is stale')
    .addHelpText(
      'after',
      examples(
        'codegen contract.ts --lang python --out agent/models.py',
        'codegen --lang typescript --out src/contract.ts --agent-id words -- python3 agent.py',
      ),
    )
    .action(() => run(command.opts<CodegenOptions>(), command))
}

async function run({ lang, agentId, out, check }: CodegenOptions, command: Command): Promise<void> {
  if (check && !out) throw new WrongCall('--check needs the file to compare. Add --out FILE.')
  if (agentId !== undefined && !AGENT_ID.test(agentId)) {
    throw new WrongCall(`--agent-id ${AGENT_ID_RULE}.`)
  }
  const { generate, isGenerated } = await import('../tooling/codegen/index.js')
  const [contract] = await readContracts(command)
  const { code, gaps } = generate({ ...contract!, agent_id: agentId ?? contract!.agent_id }, lang)
  if (!out) {
    process.stdout.write(code)
  } else {
    const existing = readOutput(out)
    if (check) {
      if (existing === code) return
      process.exitCode = EXIT.failed
      const state = existing === undefined ? 'missing' : 'stale'
      return console.error(line(`${out} is ${state}. Run this again without --check.`))
    }
    if (existing?.trim() && !isGenerated(existing)) {
      throw new WrongCall(`${out} was not written by codegen. Delete it, or give another --out.`)
    }
    if (existing !== code) writeOutput(out, code)
  }
  if (agentId === undefined && contract!.agent_id === UNNAMED_PYTHON_AGENT) {
    const advice = 'Add --agent-id with its name in paperclip.yaml.'
    console.error(line(`note: the agent has the default name "${UNNAMED_PYTHON_AGENT}". ${advice}`))
  }
  for (const gap of gaps) console.error(line(`note: only the gateway checks ${gap}`))
}

/** Without the BOM or the CRLF that an editor or a checkout may have added. */
function readOutput(file: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(file)).replaceAll('\r\n', '\n')
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw new WrongCall(`Cannot read ${file}: ${messageOf(cause)}. Check --out.`, { cause })
  }
}

function writeOutput(file: string, code: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, code)
  } catch (cause) {
    throw new WrongCall(`Cannot write ${file}: ${messageOf(cause)}. Check --out.`, { cause })
  }
}
