/** Why a store cannot be one side of a copy, in the same words for every store. */
import { StartupError } from '../../startup-error.js'

export const noSuchSource = (name: string): StartupError =>
  new StartupError(`There is no store at ${name}. Check "store" in the file given to --from.`)

export const inUse = (name: string): StartupError =>
  new StartupError(
    `The store ${name} is in use by a gateway or by another copy. Stop that, and copy again.`,
  )

export const notEmpty = (name: string): StartupError =>
  new StartupError(
    `The store ${name} is not empty, and a copy never merges or overwrites. Name a new store in the file given to --to.`,
  )

/** For whatever opens the target of a copy that did not end: a gateway, the doctor, or another copy. */
export const unfinishedCopy = (name: string): StartupError =>
  new StartupError(
    `The store ${name} holds an unfinished copy. If "paperclip store copy" is no longer writing to it, run that again.`,
  )
