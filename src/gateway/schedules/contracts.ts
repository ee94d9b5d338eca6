/** Holds each schedule's action and input to its agent's contract, before the configuration is used. */
import type { CompiledContract } from '../../protocol/compiled-contract.js'
import { pointer } from '../../protocol/json.js'
import type { Detail } from '../../protocol/messages.js'
import type { VetContracts } from '../agents/registry.js'
import { objectSource } from '../config/source.js'
import type { Log } from '../log.js'
import type { AllSchedules, ScheduleSettings } from './settings.js'

export function vetSchedules(schedules: AllSchedules, log: Log): VetContracts {
  return async (contractOf) => {
    const ids = new Set(Object.values(schedules).map(({ agent_id }) => agent_id))
    const contracts = new Map(
      await Promise.all([...ids].map(async (id) => [id, await contractOf(id)] as const)),
    )
    const faults = Object.entries(schedules).flatMap(([name, settings]) => {
      const { agent_id } = settings
      const contract = contracts.get(agent_id)
      if (contract) return faultsOf(name, settings, contract)
      const message = "a schedule's action and input are unchecked, as its agent gave no contract"
      log.warn({ schedule: name, agent_id }, message)
      return []
    })
    if (faults.length > 0) throw objectSource(schedules).error(faults)
  }
}

function faultsOf(name: string, settings: ScheduleSettings, contract: CompiledContract): Detail[] {
  const refused = contract.refuse(settings.action, settings.input)
  if (!refused) return []
  const at = (key: string): string => pointer(['schedules', name, key])
  return (
    refused.details?.map(({ path, message }) => ({ path: at('input') + path, message })) ?? [
      { path: at('action'), message: `cannot be called. ${refused.error.replace(/\.$/, '')}` },
    ]
  )
}
