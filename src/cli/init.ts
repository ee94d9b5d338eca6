import { Command, Option } from 'commander'
import { scaffold, type Language } from '../tooling/init/scaffold.js'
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
    .addHelpText('after', examples('init', 'init --lang python'))
    .action(({ lang }: { lang: Language }) => {
      const { files, missing } = scaffold(process.cwd(), lang)
      for (const file of files) print(`Wrote ${file}`)
      print('\nNext:')
      if (missing.length > 0) print(`  Add to this project's dependencies: ${missing.join(', ')}`)
      print('  npx paperclip dev')
      print(`  npx paperclip call greeter greet '{"name":"world"}'   # in another terminal`)
    })
}
