import { memo } from 'react'
import ReactMarkdown, { type Components } from 'react-markdown'
import remarkGfm from 'remark-gfm'

const PLUGINS = [remarkGfm]

const keepWebAndMail = (url: string) => (/^(https?:\/\/|mailto:)/i.test(url) ? url : undefined)

const COMPONENTS: Components = {
  a: ({ href, children }) =>
    href ? (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
  // Fetching an image would send its address, and whatever a model put in it, to a stranger.
  img: ({ alt }) => <span className="muted">[Image{alt && `: ${alt}`}]</span>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
  // What may scroll sideways must be in the keyboard's reach.
  pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
  table: ({ children }) => (
    <div className="scroll" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
}

/** A model's text. HTML shows as text, no image is fetched, and links lead only to the web or mail. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS} urlTransform={keepWebAndMail}>
        {text}
      </ReactMarkdown>
    </div>
  )
})
