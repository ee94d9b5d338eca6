import { createRequire } from 'node:module'
import { Command } from 'commander'
import { agentsCommand } from './agents.js'
import { answerCommand } from './answer.js'
import { callCommand } from './call.js'
import { cancelCommand } from './cancel.js'
import { codegenCommand } from './codegen.js'
import { conformanceCommand } from './conformance.js'
import { contractCommand } from './contract.js'
import { deleteUserCommand } from './delete-user.js'
import { diffCommand } from './diff.js'
import { devCommand } from './dev.js'
import { doctorCommand } from './doctor.js'
import { EXIT } from './exit.js'
import { initCommand } from './init.js'
import { logsCommand } from './logs.js'
import { examples } from './options.js'
import { rerunCommand } from './rerun.js'
import { runsCommand } from './runs.js'
import { schedulesCommand } from './schedules.js'
import { serveCommand } from './serve.js'
import { serviceCommand } from './service.js'
import { storeCommand } from './store.js'
import { tokenCommand } from './token.js'

const { version } = createRequire(import.meta.url)('../../package.json') as { version: string }

export const program = new Command('paperclip')
  .description('Run a Paperclip gateway, call its agents and read their runs.')
  .version(version)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.fine : EXIT.wrongCall))
  .showHelpAfterError('Add --help for the usage and an example.')
  .addHelpText('after', examples(`call documents summarize_document '{"document_id":"MIT"}'`))

// A command imports what is heavy inside its action, so that the others start quickly.
for (const command of [
  initCommand,
  devCommand,
  serveCommand,
  serviceCommand,
  storeCommand,
  callCommand,
  agentsCommand,
  runsCommand,
  logsCommand,
  answerCommand,
  cancelCommand,
  rerunCommand,
  schedulesCommand,
  deleteUserCommand,
  tokenCommand,
  codegenCommand,
  doctorCommand,
  contractCommand,
  diffCommand,
  conformanceCommand,
]) {
  const made = command()
  for (const one of [made, ...made.commands]) one.copyInheritedSettings(program)
  program.addCommand(made)
}
