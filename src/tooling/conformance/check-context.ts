import { DURABLE_RULES, type Fault, type Findings, type Rule } from './report.js'
import type { StepLog } from './step-log.js'
import type { Subject } from './subject.js'
import { Trial } from './trial.js'
import type { Request } from './wire.js'

/** These are broken in the same way, whichever check it shows in. */
const ANYWHERE = new Set<Rule>(['failure-shape', ...DURABLE_RULES])

/** What a check works with. */
export class CheckContext {
  readonly subject: Subject
  readonly findings: Findings
  #trials: Trial[] = []

  constructor(subject: Subject, findings: Findings) {
    this.subject = subject
    this.findings = findings
  }

  /** A trial that is yet to be sent. A durable one begins with `log`, if that is given. */
  trial(request: Request = this.subject.request(), log?: StepLog): Trial {
    const trial = new Trial(this.subject, request, log)
    this.#trials.push(trial)
    return trial
  }

  /** Fails a rule, and shows the trial's request and latest frame. */
  fail(rule: Rule, trial: Trial, what: string, more?: Partial<Fault>): void {
    const { request: sent, refusal } = trial
    const frame = refusal ? `${refusal.what}: ${refusal.cause}` : trial.frame
    this.findings.fail({ rule, what, sent, frame, ...more })
  }

  /** Whether the trial met a fault, which then fails the rule that it was made for. */
  faulted(rule: Rule, { fault }: Trial): boolean {
    if (fault) this.findings.fail(ANYWHERE.has(fault.rule) ? fault : { ...fault, rule })
    return fault !== undefined
  }

  /** Ends the trials so far. */
  async tidy(): Promise<void> {
    const trials = this.#trials.splice(0)
    for (const { judge } of trials) {
      if (judge.handshake?.failure || judge.ending?.event === 'failed') {
        this.findings.pass('failure-shape')
      }
    }
    await Promise.all(trials.map((trial) => trial.dispose()))
  }
}
