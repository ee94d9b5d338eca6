import { useClient } from 'paperclip-protocol/react'
import { useEffect, useState } from 'react'

type Agents = Awaited<ReturnType<ReturnType<typeof useClient>['agents']>>

/** The gateway's agents, once known. Asks again after an outage, which may have changed them. */
export function useAgents(connected: boolean) {
  const client = useClient()
  const [agents, setAgents] = useState<Agents>()
  useEffect(() => {
    // The page already says what is wrong with the gateway.
    if (connected) client.agents().then(setAgents, () => {})
  }, [client, connected])
  return agents
}
