import { Command, Option } from 'commander'
import { KITS, type Language, type Template } from '../tooling/init/kits.js'
import { scaffold } from '../tooling/init/scaffold.js'
import { examples } from './options.js'
import { print } from './terminal.js'

export function initCommand(): Command {
  return new Command('init')
    .description('Write a contract, an agent, a configuration and a React component.')
    .addOption(
      new Option('--lang <language>', "the agent's language")
        .choices(['typescript', 'python'])
        .default('typescript'),
    )
    .addOption(
      new Option('--template <name>', 'what to write; chat is a whole app, with a page and a tool')
        .choices(Object.keys(KITS))
        .default('greeter'),
    )
    .addHelpText('after', examples('init', 'init --lang python', 'init --template chat'))
    .action(init)
}

function init({ lang, template }: { lang: Language; template: Template }): void {
  const { files, missing, command } = scaffold(process.cwd(), lang, template)
  for (const file of files) print(`Wrote ${file}`)
  print('\nNext:')
  if (missing.length > 0) print(`  Add to this project's dependencies: ${missing.join(', ')}`)
  if (command) {
    print(`  ${command}`)
    print('\nA stand-in answers at first. For a real model, name an OpenAI-compatible server:')
    print(`  MODEL_URL=http://127.0.0.1:11434/v1 MODEL=qwen3 ${command}`)
    print('Add MODEL_API_KEY if it needs a key.')
  } else {
    print('  npx paperclip dev')
    print(`  npx paperclip call greeter greet '{"name":"world"}'   # in another terminal`)
  }
}
