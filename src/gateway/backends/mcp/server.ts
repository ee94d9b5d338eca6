import { messageOf } from '../../../protocol/failures.js'
import type { AgentContract } from '../../../protocol/messages.js'
import type { BackendHost } from '../backend.js'
import { within } from '../../within.js'
import { StartupError } from '../../startup-error.js'
import { Lost, Reported, type Job, type Result } from '../foreign/service.js'
import { Call } from './call.js'
import { catalogueOf, type Catalogue } from './catalogue.js'
import { ChildLink } from './child-link.js'
import { HttpLink } from './http-link.js'
import type { Link, McpSession } from './session.js'
import type { McpSettings } from './settings.js'

/** How long start-up waits for the tools, to find a clash among their names. */
const VET_MS = 10_000

/** One configured server, by whichever link it is reached. */
export class McpServer {
  readonly #settings: McpSettings
  readonly #host: BackendHost
  readonly #link: Link
  #known?: { session: McpSession; listed: string; catalogue: Catalogue }

  constructor(settings: McpSettings, host: BackendHost) {
    const { command, url } = settings
    this.#settings = settings
    this.#host = host
    this.#link = command
      ? new ChildLink({ ...settings, command }, host)
      : new HttpLink(url!, settings.headers, host)
  }

  async vet(): Promise<void> {
    // A server that is down or slow is no fault of the configuration.
    await within(VET_MS, this.describe()).catch(() => {})
    const clashes = this.#known?.catalogue.clashes
    if (clashes?.length) throw new StartupError(clashes.join('\n'))
  }

  async ready(): Promise<void> {
    await this.#link.session()
  }

  async describe(): Promise<AgentContract> {
    return (await this.#list(await this.#link.session())).contract
  }

  async perform(job: Job): Promise<Result> {
    const { session, catalogue } = await this.#current().catch((error: unknown) => {
      throw new Lost({ how: 'unsent', what: 'cannot be reached', cause: messageOf(error) })
    })
    const { action } = job.request
    const tool = catalogue.tools.get(action)
    if (!tool) {
      const error = `"${action}" is not among the MCP server's tools.`
      throw new Reported({ code: 'tool_unavailable', error })
    }
    return this.#link.carry(new Call(job, tool), session)
  }

  close(): Promise<void> {
    return this.#link.close()
  }

  async #current(): Promise<{ session: McpSession; catalogue: Catalogue }> {
    const session = await this.#link.session()
    return this.#known?.session === session
      ? this.#known
      : { session, catalogue: await this.#list(session) }
  }

  async #list(session: McpSession): Promise<Catalogue> {
    const tools = await session.tools().catch((error: unknown) => {
      this.#link.doubt?.(session)
      throw error
    })
    const version = session.client.getServerVersion()?.version
    const listed = JSON.stringify([version, tools])
    const catalogue =
      this.#known?.listed === listed
        ? this.#known.catalogue
        : catalogueOf(tools, version, this.#settings, this.#host.log)
    this.#known = { session, listed, catalogue }
    return catalogue
  }
}
