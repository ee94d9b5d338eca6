import { StrictMode } from 'react'
import {
  useAgent,
  usePaperclipAgent,
  useQuestions,
  useRun,
  useRunFeed,
} from '../../src/react/index.js'

function Statuses() {
  const stored = usePaperclipAgent('worker', 'work', { storage_key: 'draft' })
  const declared = useAgent({ agent_id: 'worker', action: 'work', payload: { n: 1 } })
  const attached = useRun(stored.state.status === 'idle' ? undefined : stored.state.paperclip_id)
  const { runs } = useRunFeed({ agent_id: 'nobody' })
  const { questions } = useQuestions()
  const statuses = [stored, declared, attached].map(({ state }) => state.status)
  return <p>{[...statuses, runs.length + questions.length].join(' ')}</p>
}

/** Rendered on a server, then hydrated. */
export const EveryHook = () => (
  <StrictMode>
    <Statuses />
  </StrictMode>
)
