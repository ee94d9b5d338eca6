import type { FileReference } from 'paperclip-protocol'
import { useClient, useRun } from 'paperclip-protocol/react'
import { useState } from 'react'
import { explain } from '../explain.js'
import { Icon } from './icon.js'

/** A file in a message. It is the user's own `File` until the gateway has it. */
export type Attached = File | FileReference

/** The content of a message. */
export const contentOf = (text: string, files: Attached[]) =>
  files.length === 0
    ? text
    : [...(text ? [{ type: 'text', text }] : []), ...files.map((file) => ({ type: 'file', file }))]

const sizeOf = ({ size }: Attached) =>
  size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`

export function FileName({ file }: { file: Attached }) {
  return (
    <>
      <Icon name="attach" />
      <span className="name">{file.name}</span>
      <small>{sizeOf(file)}</small>
    </>
  )
}

/** A file that was sent. A click downloads it. */
export function Attachment({ file }: { file: Attached }) {
  const client = useClient()
  const [error, setError] = useState<string>()

  async function download() {
    setError(undefined)
    const blob = file instanceof File ? file : await (await client.download(file)).blob()
    // With its own type, an HTML file that is opened from this address would run as this page.
    const href = URL.createObjectURL(new Blob([blob], { type: 'application/octet-stream' }))
    Object.assign(document.createElement('a'), { href, download: file.name }).click()
    URL.revokeObjectURL(href)
  }

  return (
    <>
      <button
        type="button"
        className="file"
        title="Download"
        onClick={() => void download().catch((cause: Error) => setError(explain(cause)))}
      >
        <FileName file={file} />
      </button>
      {error && <p role="alert">{error}</p>}
    </>
  )
}

/** Until a turn is sent, its run's progress is that of its files. */
export function Uploading({ id }: { id: string }) {
  const { status, progress } = useRun(id).state
  if (status !== 'handshaking' || progress.percent === undefined) return null
  return <progress aria-label="Upload" max={100} value={progress.percent} />
}
