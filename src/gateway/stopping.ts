import { refusal, type PaperclipError } from '../protocol/failures.js'

/** The refusal of work that comes while the gateway stops. */
export const stopping = (): PaperclipError =>
  refusal('overloaded', 'The gateway is stopping. Try again shortly.')
