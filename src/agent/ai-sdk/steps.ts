import type { UntypedRun } from '../action.js'
import { HandlerRun } from '../handler-run.js'

/** Runs `body` as a step if the action is durable, and as it is if not. */
export function stepIfDurable<Result>(
  run: UntypedRun,
  name: string,
  body: () => Promise<Result>,
): Promise<Result> {
  return HandlerRun.isDurable(run) ? run.step<Result>(name, body as never) : body()
}
