import { z } from 'zod'
import { messageOf } from '../../protocol/failures.js'
import { findNonJson } from '../../protocol/json.js'
import { nearestHint } from '../../protocol/nearest.js'
import { actionName, agentId } from '../../protocol/schemas.js'
import { USER } from '../auth/claims.js'
import { checkKnownAgent } from '../config/known-agent.js'
import { keysOf } from '../config/source.js'
import { section } from '../config/values.js'
import { LOCAL } from '../runs/caller.js'
import { Timetable } from './timetable.js'

const name = z
  .string()
  .regex(/^\w[\w.-]{0,127}$/, 'must be named with at most 128 letters, digits, "_", "." and "-"')

function cronFault(line: string): string | undefined {
  const fields = line.trim().split(/\s+/).length
  if (fields !== 5 && fields !== 6)
    return `must have five fields, or six with the seconds first, such as '30 2 * * *'`
  try {
    if (new Timetable(line, 'UTC').next(Date.now()) < Infinity) return undefined
    return 'names a day that never comes'
  } catch (error) {
    return `is not a cron line: ${messageOf(error).replace(/^CronPattern: |\.$/g, '')}`
  }
}

const cron = z.string().superRefine((line, context) => {
  const message = cronFault(line)
  if (message) context.addIssue({ code: 'custom', message })
})

/** Node takes BST for Bangladesh, and EST for a zone with no summer time. */
const ABBREVIATION_OR_OFFSET = /^(?!UTC$|GMT$)([a-z]{3}$|[+-])/i

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone })
    return !ABBREVIATION_OR_OFFSET.test(timeZone)
  } catch {
    return false
  }
}

const timezone = z.string().superRefine((zone, context) => {
  if (isTimeZone(zone)) return
  const hint = nearestHint(zone, Intl.supportedValuesOf('timeZone'))
  const message = `must be UTC or the full name of a time zone, such as Europe/Berlin${hint}`
  context.addIssue({ code: 'custom', message })
})

const input = z.record(z.string(), z.unknown()).superRefine((value, context) => {
  // The envelope and its payload enclose it.
  const fault = findNonJson(value, 2)
  if (fault) context.addIssue({ code: 'custom', path: keysOf(fault.path), message: fault.message })
})

const schedule = z.strictObject({
  cron,
  timezone: timezone.default('UTC'),
  agent_id: agentId,
  action: actionName,
  input: section(input).prefault({}),
  user: z
    .string()
    .refine((user) => USER.test(user), 'must be text of 1 to 1024 characters')
    .default(LOCAL.user),
  scopes: z.array(z.string().min(1)).default([]),
})

export const schedules = z.record(name, schedule)

export type ScheduleSettings = z.output<typeof schedule>
export type AllSchedules = Record<string, ScheduleSettings>

export function checkScheduledAgents(
  config: { schedules: AllSchedules; agents: object },
  context: z.RefinementCtx,
): void {
  for (const [name, { agent_id }] of Object.entries(config.schedules))
    checkKnownAgent(config.agents, agent_id, ['schedules', name, 'agent_id'], context)
}
