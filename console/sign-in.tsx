import { useState } from 'react'
import { setToken, token } from './gateway.js'
import { Alert } from './parts.js'

export function SignIn({ reason }: { reason: string }) {
  const [text, setText] = useState('')
  const [problem, setProblem] = useState(token && reason)

  function submit() {
    const pasted = text.trim().replace(/^Bearer\s+/i, '')
    if (/^[!-~]+$/.test(pasted)) setToken(pasted)
    else setProblem('That is not a token. Paste the token alone, with no spaces.')
  }

  return (
    <form
      className="card form sign-in"
      onSubmit={(event) => {
        event.preventDefault()
        submit()
      }}
    >
      <h1>Sign in</h1>
      <p className="muted">
        Sign in to the app that uses this gateway, or paste a token, such as one from{' '}
        <code>paperclip token</code>. It is kept in this tab until you close it.
      </p>
      {problem && <Alert>{problem}</Alert>}
      <div className="field">
        <label htmlFor="token">Token</label>
        <input
          id="token"
          type="password"
          autoComplete="off"
          required
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </div>
      <div className="row">
        <button className="primary">Sign in</button>
        {token && (
          <button type="button" onClick={() => setToken(undefined)}>
            Forget the token
          </button>
        )}
      </div>
    </form>
  )
}
