import type { MouseEvent } from 'react'

/**
 * Whether this is the second click of a double click. By then the first may have ended a quick run,
 * or put another button under the pointer, so disabling a busy button is not enough.
 */
export const isRepeatClick = ({ detail }: MouseEvent): boolean => detail > 1
