export const AGENT_ID = /^[a-z0-9][a-z0-9_-]{0,127}$/
export const AGENT_ID_RULE =
  'must be lower-case letters, digits, "_" and "-", begin with a letter or digit, and be at most 128 characters'

/** Actions and events. */
export const NAME = /^[a-z][a-z0-9_]{0,127}$/
export const NAME_RULE =
  'must be lower-case letters, digits and "_", begin with a letter, and be at most 128 characters'

export const CONVERSATION_ID = /^[A-Za-z0-9_.:-]{1,128}$/
export const CONVERSATION_ID_RULE = 'must be 1 to 128 letters, digits, "_", ".", ":" and "-"'

export const PAPERCLIP_ID = /^pc-[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$/

/** A UUID of version 7. It begins with the time, so new runs share a few pages of a store's index. */
export function newPaperclipId(): string {
  if (!globalThis.crypto) {
    throw new Error('There is no crypto. Import react-native-get-random-values.')
  }
  // Browsers offer crypto.randomUUID only on https and localhost.
  const uuid =
    crypto.randomUUID?.() ??
    'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () =>
      (crypto.getRandomValues(new Uint8Array(1))[0]! % 16).toString(16),
    )
  const time = Date.now().toString(16).padStart(12, '0')
  return `pc-${time.slice(0, 8)}-${time.slice(8)}-7${uuid.slice(15)}`
}
