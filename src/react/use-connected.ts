import { useSyncExternalStore } from 'react'
import { useClient } from './provider.js'

export interface Connected {
  /** False from when the connection to the gateway is lost, until it is regained. */
  readonly connected: boolean
}

export function useConnected(): Connected {
  const { connection } = useClient()
  const read = () => connection.connected
  return { connected: useSyncExternalStore(connection.subscribe, read, () => true) }
}
