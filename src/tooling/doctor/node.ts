import { createRequire } from 'node:module'
import { failed, ok, type Check } from './check.js'

const { engines } = createRequire(import.meta.url)('../../../package.json') as {
  engines: { node: string }
}

export function checkNode(): Check {
  const [version, oldest] = [process.versions.node, engines.node.replace('>=', '')]
  return version.localeCompare(oldest, 'en', { numeric: true }) < 0
    ? failed('node', `Node ${version} is too old.`, `Install Node ${oldest} or later.`)
    : ok('node', `Node ${version}.`)
}

export function requireNode(): void {
  const { status, message, fix } = checkNode()
  if (status === 'failed') throw new Error(`${message} ${fix}`)
}
