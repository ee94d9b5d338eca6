/** The long simulation. docs/reference/guarantees.md has the method. */
import { randomInt } from 'node:crypto'
import { Command, InvalidArgumentError } from 'commander'
import { simulate } from './episodes.js'

function positive(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number from 1 to 999999999.')
}

const { seed = randomInt(1, 1e8), runs } = new Command('npm run simulate --')
  .option('--seed <number>', 'repeat an earlier simulation exactly', positive)
  .option('--runs <number>', 'how many runs callers start', positive, 1_000_000)
  .parse()
  .opts()
console.log(`Seed ${seed}.`)

const began = Date.now()
const seconds = () => Math.round((Date.now() - began) / 1000)
const { counts, violations, explanation } = await simulate({
  seed,
  runs,
  onEpisode: (done) => done % 50_000 === 0 && console.log(`${done}/${runs} runs, ${seconds()} s`),
})

console.table({ ...Object.fromEntries(Object.entries(counts).sort()), seconds: seconds() })
if (explanation) console.log(explanation)
console.log(`${violations.length} violations.`)
if (violations.length > 0) process.exitCode = 1
