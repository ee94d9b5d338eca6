'use client'
// Calls the page's own origin, so have your web server pass /api/paperclip on to the gateway.
import { usePaperclipAgent } from 'paperclip-protocol/react'

// As in contract.py. "paperclip codegen" can write a typed contract to use in its place.
interface Output {
  greeting: string
}

export function Greeting() {
  const { execute, cancel, loading, data, error } = usePaperclipAgent<Output>('greeter', 'greet')
  if (loading) return <button onClick={() => cancel()}>Stop</button>
  return (
    <p>
      <button onClick={() => execute({ name: 'world' })}>Greet</button> {error ?? data?.greeting}
    </p>
  )
}
