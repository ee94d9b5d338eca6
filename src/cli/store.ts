import { Command } from 'commander'
import type { OnProgress } from '../gateway/stores/copy/copy.js'
import { examples } from './options.js'
import { line, print, printTable, progressBar } from './terminal.js'

const EXAMPLE = examples('store copy --from paperclip.yaml --to postgres.yaml')

const number = (count: number): string => count.toLocaleString('en-US')

export function storeCommand(): Command {
  const store = new Command('store')
    .description("Work on a stopped gateway's store.")
    .addHelpText('after', EXAMPLE)
  store
    .command('copy')
    .description('Copy everything from a stopped store to an empty one, of any type.')
    .requiredOption('--from <file>', 'a configuration whose store is read')
    .requiredOption('--to <file>', 'a configuration whose store is filled')
    .addHelpText('after', EXAMPLE)
    .action(copy)
  return store
}

async function copy(files: { from: string; to: string }): Promise<void> {
  const { loadStore } = await import('../gateway/config/load.js')
  const { copyStore } = await import('../gateway/stores/copy/copy.js')
  const { KIND_NAMES, KINDS } = await import('../gateway/stores/copy/records.js')
  const { transferFor } = await import('../gateway/stores/copy/transfers.js')
  const from = await transferFor(loadStore(files.from))
  const to = await transferFor(loadStore(files.to))

  const { stderr } = process
  const counts = await copyStore(from, to, stderr.isTTY ? drawBar : printTenths()).finally(
    () => stderr.isTTY && stderr.write('\r\x1b[K'),
  )
  print(line(`Copied ${from.name} to ${to.name}:`))
  const shown = KIND_NAMES.filter((kind) => KINDS[kind].label)
  const width = Math.max(...shown.map((kind) => number(counts[kind]).length))
  printTable(shown.map((kind) => ['', number(counts[kind]).padStart(width), KINDS[kind].label!]))
}

const drawBar: OnProgress = (share, { run }) => {
  process.stderr.write(`\r\x1b[K${progressBar(Math.floor(share * 100))} ${number(run)} runs`)
}

function printTenths(): OnProgress {
  let printed = -1
  return (share, { run }) => {
    const tenths = Math.floor(share * 10)
    if (tenths > printed) console.error(`Copying: ${tenths * 10}%, ${number(run)} runs`)
    printed = tenths
  }
}
