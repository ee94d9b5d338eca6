import type { LogDestination } from '../../gateway/log.js'

interface Entry {
  level: string
  time: string
  msg?: string
  agent_id?: string
  stream?: string
}

/** The gateway's log for a person, so that an agent's traceback looks like one. */
export function readableLog(say: (text: string) => void): LogDestination {
  return {
    write(line) {
      const { level, time, msg = '', agent_id, stream, ...rest } = JSON.parse(line) as Entry
      const fields = Object.entries(rest).map(
        ([key, value]) => `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
      )
      const source = agent_id && `${agent_id}${stream ? ' |' : ':'}`
      const parts = [level !== 'info' && level.toUpperCase(), source, msg, ...fields]
      say(parts.filter(Boolean).join(' '))
    },
  }
}
