/** The long fuzz run: the tests of this folder, with another seed and more mutants. */
import { randomInt } from 'node:crypto'
import { resolve } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { startVitest } from 'vitest/node'

function wholeNumber(text: string): string {
  if (/^\d{1,15}$/.test(text)) return text
  throw new InvalidArgumentError('It must be a whole number of at most 15 digits.')
}

const { seed, count, only, cli } = new Command('npm run fuzz --')
  .option('--seed <number>', 'repeat an earlier run', wholeNumber, String(randomInt(1e9)))
  .option('--count <number>', 'mutants for each edge and back end', wholeNumber, '1000')
  .option('--only <text>', 'only the edges and back ends whose name holds this', '')
  .option('--cli <file>', 'the dist/cli/main.js of another build')
  .parse()
  .opts()

console.log(`Seed ${seed}.`)
await startVitest('test', ['test/fuzz/'], {
  run: true,
  typecheck: { enabled: false },
  project: 'main',
  maxWorkers: 1,
  env: {
    FUZZ_SEED: seed,
    FUZZ_COUNT: count,
    FUZZ_ONLY: only,
    ...(cli && { FUZZ_CLI: resolve(cli) }),
  },
})
