/** Resolves once the damage is done and mended. `pick`, from 0 to 1, chooses among targets. */
export type Fault = (pick: number) => Promise<void>

/** The gateways under test, with their store and whatever stands in front of them. */
export interface System {
  /** The one address for callers and agents. It outlasts every fault. */
  url: string
  faults: Record<string, Fault>
  /** Ends every process that the system started. */
  close(): Promise<void>
}

/** Adds `server` and `store` to the configuration, keeps its files in `folder`, and gets ready. */
export type StartSystem = (config: Record<string, any>, folder: string) => Promise<System>
