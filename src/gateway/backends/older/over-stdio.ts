import { isObject } from '../../../protocol/json.js'
import type { BackendHost } from '../backend.js'
import { logStray, type CommandSettings } from '../child-process.js'
import { Lost, type Job, type Result, type Service } from '../foreign/service.js'
import { pastJsonLimits, tryJson } from '../json-replies.js'
import { Supervisor } from '../supervisor.js'
import { Exchange } from './exchange.js'
import type { Form } from './form.js'

/**
 * An older agent as a child process. Its lines need not name their request, so it gets one at a
 * time, and is restarted when one is given up: a late reply must not pass for the next one's.
 */
export class OlderStdio implements Service {
  readonly capacity = 1
  readonly callsBack: boolean
  readonly #form: Form
  readonly #host: BackendHost
  readonly #supervisor: Supervisor
  #exchange?: Exchange

  constructor(form: Form, settings: CommandSettings, host: BackendHost) {
    this.callsBack = form.callsBack
    this.#form = form
    this.#host = host
    this.#supervisor = new Supervisor(settings, host, {
      spawned: (child) => void (child.writable && this.#supervisor.markReady()),
      line: (line) => this.#line(line),
      oversize: (closure) => this.#exchange?.end(new Lost(closure)),
      exited: (closure) => this.#exchange?.end(new Lost(closure)),
    })
  }

  ready(): Promise<void> {
    return this.#supervisor.ready()
  }

  describe(): Promise<void> {
    return this.ready()
  }

  async perform(job: Job): Promise<Result> {
    const supervisor = this.#supervisor
    if (!supervisor.isReady) throw new Lost({ how: 'unsent', what: 'is not running' })
    if (this.#exchange) throw new Lost({ how: 'refused', what: 'is busy', retry_after_ms: 0 })
    const exchange = (this.#exchange = new Exchange(job, (working) => {
      this.#exchange = undefined
      if (working) supervisor.restart()
      else supervisor.provedItself()
    }))
    job.sharesPause(supervisor.child!.output)
    supervisor.child!.write(this.#form.request(job.request))
    job.started()
    return exchange.result
  }

  close(): Promise<void> {
    return this.#supervisor.close()
  }

  #line(line: string): void {
    const parsed = tryJson(line)
    const closure = parsed === undefined && pastJsonLimits(line)
    if (closure) this.#exchange?.end(new Lost(closure))
    let understood = true
    for (const one of Array.isArray(parsed) ? (parsed as unknown[]) : [parsed]) {
      const exchange = this.#exchange
      const said = exchange && isObject(one) && this.#form.line(one, exchange.job.request)
      if (said) exchange.hear(said)
      else understood = false
    }
    if (!understood) logStray(this.#host, line)
  }
}
