import { refusal, type PaperclipError } from '../../protocol/failures.js'

/** The refusal of any list for a cursor that it did not give. */
export const badCursor = (): PaperclipError =>
  refusal('invalid_request', 'cursor must be the next_cursor of an earlier page.')
