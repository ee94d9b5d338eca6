import { Command, InvalidArgumentError, Option } from 'commander'
import { createClient } from '../client/create-client.js'
import { MAX_TIMEOUT_MS } from '../protocol/limits.js'

export interface GatewayOptions {
  url: string
  token?: string
  json?: boolean
}

/** A command that talks to a gateway. `json` says what `--json` prints. */
export function gatewayCommand(name: string, json: string): Command {
  const url = new Option('--url <url>', "the gateway's address")
    .env('PAPERCLIP_URL')
    .default('http://127.0.0.1:8000')
    .argParser((value) => {
      if (/^https?:\/\//i.test(value) && URL.canParse(value)) return value
      throw new InvalidArgumentError('Give a whole address, such as http://127.0.0.1:8000.')
    })
  const token = new Option('--token <jwt>', 'for a gateway with auth').env('PAPERCLIP_TOKEN')
  return new Command(name).addOption(url).addOption(token).option('--json', `print ${json}`)
}

export const connect = ({ url, token }: GatewayOptions) => createClient({ url, token })

export function positiveInteger(value: string): number {
  if (/^[1-9]\d{0,14}$/.test(value)) return Number(value)
  throw new InvalidArgumentError('Give a whole number above 0.')
}

export const duration = (value: string): number => Math.min(positiveInteger(value), MAX_TIMEOUT_MS)

/** For an option that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value]

export function examples(...calls: string[]): string {
  const heading = calls.length > 1 ? 'Examples' : 'Example'
  return `\n${heading}:\n${calls.map((call) => `  paperclip ${call}`).join('\n')}`
}
