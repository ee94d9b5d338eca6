import { createInterface } from 'node:readline'
import type { Command } from 'commander'
import { WrongCall } from '../tooling/wrong-call.js'
import { EXIT } from './exit.js'
import { connect, examples, gatewayCommand, type GatewayOptions } from './options.js'
import { line, print, printJson } from './terminal.js'

export function deleteUserCommand(): Command {
  return gatewayCommand('delete-user', 'the id of the user')
    .description("Cancel and erase all of a user's runs, conversations and files, for good.")
    .argument('<user>', "the user's id; only an admin may name another user")
    .option('-y, --yes', 'do not ask first')
    .addHelpText('after', examples('delete-user ada', 'delete-user ada --yes'))
    .action(async (user: string, options: GatewayOptions & { yes?: boolean }) => {
      if (!user) throw new WrongCall('Give the id of the user to erase.')
      // A script has no terminal, and nobody to ask.
      const asks = !options.yes && process.stdin.isTTY
      if (asks && !(await confirm(`Erase all that ${options.url} holds of "${user}"?`))) {
        console.error('Nothing was erased.')
        process.exitCode = EXIT.cancelled
        return
      }
      await connect(options).deleteUser(user)
      if (options.json) printJson({ user_id: user })
      else print(line(`All of "${user}" is erased.`))
    })
}

/** Anything but yes is a no, and so are Ctrl-C and Ctrl-D. */
async function confirm(question: string): Promise<boolean> {
  const prompt = `${line(question)} It cannot be undone. (y/N) `
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt })
  try {
    terminal.prompt()
    for await (const text of terminal) return /^y(es)?$/i.test(text.trim())
    console.error()
    return false
  } finally {
    terminal.close()
  }
}
