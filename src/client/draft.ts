/** A bracket, a comma, or a string as far as its escapes are whole, with its closing quote if any. */
const TOKEN = /[[\]{},]|"(?:[^"\\]+|\\u\w{4}|\\[^u])*("?)/g

function parse(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/**
 * The value of JSON that is still being written, without a last member that cannot be read yet.
 * The `partial-json` package would add a tenth to the bundle.
 */
export function parseDraft(text = ''): unknown {
  let closers = ''
  /** Where the text may be cut, before its last member. */
  let cut = 0
  for (const { 0: token, 1: quote, index } of text.matchAll(TOKEN)) {
    if (quote) continue
    if (quote === '') {
      text = `${text.slice(0, index)}${token}"`
      break
    }
    cut = token === ',' ? index : index + 1
    if (token === '{') closers = `}${closers}`
    else if (token === '[') closers = `]${closers}`
    else if (token !== ',') closers = closers.slice(1)
  }
  return parse(text + closers) ?? parse(text.slice(0, cut) + closers)
}
