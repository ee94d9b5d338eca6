/** The page under test. A test hands it hooks to render, and reads back what they gave. */
import { StrictMode, version, type ReactNode } from 'react'
import { flushSync } from 'react-dom'
import { createRoot, hydrateRoot, type Root } from 'react-dom/client'
import * as client from '../../src/client/index.js'
import * as hooks from '../../src/react/index.js'
import { scriptedClient } from '../../src/testing/scripted-client.js'
import { EveryHook } from './every-hook.js'

type Use = (props: any) => any

let root: Root | undefined
let shown: Record<string, Use> = {}

function Probe({ name, use, props }: { name: string; use: Use; props: object }) {
  const result = (app.latest[name] = use(props))
  ;(app.renders[name] ??= []).push({ ...result.state, props, loading: result.loading })
  return <output id={name}>{result.state?.text}</output>
}

const app = {
  ...client,
  ...hooks,
  scriptedClient,
  version,
  latest: {} as Record<string, any>,
  /** The state of every render, committed or not. */
  renders: {} as Record<string, any[]>,
  /** Given a `client` or a `user`, the hooks are inside a provider. */
  show(uses: Record<string, Use>, props: any = {}) {
    shown = uses
    let tree: ReactNode = Object.entries(uses).map(([name, use]) => (
      <Probe key={name} name={name} use={use} props={props} />
    ))
    if (props.client || 'user' in props) {
      tree = (
        <hooks.PaperclipProvider client={props.client ?? own} user={props.user}>
          {tree}
        </hooks.PaperclipProvider>
      )
    }
    root ??= createRoot(document.querySelector('main')!)
    flushSync(() => root!.render(props.strict === false ? tree : <StrictMode>{tree}</StrictMode>))
  },
  update: (props: object) => app.show(shown, props),
  hydrate(html: string) {
    const main = document.querySelector('main')!
    main.innerHTML = html
    hydrateRoot(main, <EveryHook />)
  },
}
const own = client.createClient()
Object.assign(globalThis, { app })
