import { useCallback, useEffect, useState } from 'react'
import { go, href } from './address.js'
import { findTraceback } from './gateway.js'
import { Empty, Pending } from './parts.js'
import { usePoll } from './use-poll.js'

// An id is found inside whatever was pasted with it, such as a line of the log.
const RUN_ID = /pc-[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i
const TRACEBACK_ID = /tb-\d{1,16}-[\da-f]{4}/i
// The first characters of an id stand alone, with or without `pc-`.
const ID_START = /^(?:pc-)?([\da-f]{8}(-[\da-f-]{0,27})?)…?$/i

function idPrefixIn(text: string): string | undefined {
  const start = ID_START.exec(text.trim())?.[1]
  return start && `pc-${start.toLowerCase()}`
}

export function SearchBox() {
  const [text, setText] = useState('')
  return (
    <form
      role="search"
      onSubmit={(event) => {
        event.preventDefault()
        // Only an id goes into the address: what was pasted may be a secret.
        const id = RUN_ID.exec(text)?.[0]
        const id_prefix = idPrefixIn(text)
        if (id) go('run', { id })
        else if (id_prefix) go('runs', { id_prefix })
        else go('search', { q: TRACEBACK_ID.exec(text)?.[0].toLowerCase() })
        setText('')
      }}
    >
      <input
        type="search"
        aria-label="Search"
        placeholder="Find a run or traceback id"
        required
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </form>
  )
}

export function SearchPage({ text }: { text: string }) {
  const find = useCallback(async () => (text && (await findTraceback(text))) || null, [text])
  const { value: run, problem } = usePoll(find)
  useEffect(() => {
    if (run) location.replace(href('run', { id: run.paperclip_id }))
  }, [run])

  if (run !== null) return <Pending problem={problem} />
  return text ? (
    <Empty title="No run has this failure">
      <code>{text}</code> is in none of the runs that you may see. The run may be past retention, or
      the request may have been refused before it became one. The gateway’s log has the cause under
      this id.
    </Empty>
  ) : (
    <Empty title="That is not an id">
      Search for a run’s id, with at least 8 characters after <code>pc-</code>, or for a{' '}
      <code>traceback_id</code>, which begins <code>tb-</code>. To find a user’s runs,{' '}
      <a href={href('runs')}>filter the list</a>.
    </Empty>
  )
}
