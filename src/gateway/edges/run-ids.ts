/** Any gateway finds the same run from a sender's own key, so none has to remember it. */
import type { Caller } from '../runs/caller.js'
import type { RunService } from '../runs/service/service.js'

/** Keys are apart for each edge and user, and for each run that calls on a user's behalf. */
export function runIdOf(
  { site, caller }: { site: { service: Pick<RunService, 'idFor'> }; caller: Caller },
  edge: string,
  ...key: (string | number)[]
): Promise<string> {
  return site.service.idFor(caller.user, [edge, caller.user, caller.parent?.id ?? '', ...key])
}
