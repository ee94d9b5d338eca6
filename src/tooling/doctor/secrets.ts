/** Agents and servers may echo what they were given, and a report gets pasted into public places. */
import type { Config } from '../../gateway/config/schema.js'
import { isObject } from '../../protocol/json.js'

const SECRET_NAME = /key|token|secret|passw|credential|auth/i
const SECRET_SETTING =
  /^(api_key|token|secret|scope_secret|client_secret|secret_access_key|metrics_token|headers|env)$/
/** Hiding every "1" or "on" would leave nothing to read. */
const MIN_LENGTH = 4

/** Gives a function that hides the secrets of the environment and of the configuration. */
export function redactor(config?: Config): (text: string) => string {
  const variables = Object.entries(process.env).filter(([name]) => SECRET_NAME.test(name))
  const secrets = [...variables.map(([, value]) => value!), ...secretsIn(config)]
    // Output comes a line at a time, and a token may be echoed without its scheme.
    .flatMap((secret) => secret.replace(/^(Bearer|Basic|Token) +/i, '').split(/\r?\n/))
    .filter((secret) => secret.length >= MIN_LENGTH)
    .sort((a, b) => b.length - a.length)
  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text)
}

function secretsIn(value: unknown, key = '', isSecret = false): string[] {
  if (typeof value === 'string') {
    if (isSecret) return [value]
    return key.endsWith('url') && URL.canParse(value)
      ? [...new URL(value).searchParams.values()]
      : []
  }
  if (key === 'command' && Array.isArray(value)) return secretArguments(value as string[])
  if (!isObject(value)) return []
  // An agent or an action may be named "token".
  const holdsNames = key === 'agents' || key === 'actions'
  return Object.entries(value).flatMap(([name, item]) =>
    secretsIn(item, name, isSecret || (!holdsNames && SECRET_SETTING.test(name))),
  )
}

/** The values of options such as `--api-key X` and `--token=X`. */
function secretArguments(command: string[]): string[] {
  return command.flatMap((argument, at) => {
    const [, name, value] = /^(-[\w-]+)(?:=(.*))?$/s.exec(argument) ?? []
    return name && SECRET_NAME.test(name) ? (value ?? command[at + 1] ?? []) : []
  })
}
