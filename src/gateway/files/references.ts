/** Checks the references in what a caller sends. The schema has already checked their bounds. */
import { refusal, type PaperclipError } from '../../protocol/failures.js'
import {
  declaresFiles,
  findFiles,
  type FileReference,
  type FoundFile,
} from '../../protocol/files.js'
import { MAX_DETAILS } from '../../protocol/issues.js'
import { clip, describeDetails } from '../../protocol/json.js'
import type { Detail } from '../../protocol/messages.js'
import type { Caller } from '../runs/caller.js'
import type { NewRun } from '../stores/store.js'
import { conversationHolder, copyNames, mayPass, runHolder, type FileStores } from './holders.js'
import { isFileId } from './ids.js'

const MAX_REFERENCES = 1_000
const FIELDS = ['name', 'type', 'size', 'sha256'] as const
/** Another user's file is refused in the same words, so that nobody learns of it. */
const UNKNOWN = 'is not a file that you may use. It may have been deleted: upload it again'

type Subject = 'input' | 'value'

/** Where the schema declares no file, a value that only looks like a reference is the app's own. */
export function referencesIn(value: unknown, schema: unknown): FoundFile[] {
  const found = findFiles(value)
  if (found.length === 0 || declaresFiles(schema)) return found
  return found.filter(({ file }) => isFileId(file.file_id))
}

export const idsOf = (found: readonly FoundFile[]): string[] => [
  ...new Set(found.map(({ file }) => file.file_id)),
]

function refuse(subject: Subject, all: Detail[]): PaperclipError {
  const details = all
    .slice(0, MAX_DETAILS)
    .map(({ path, message }) => ({ path: clip(path, 1000), message }))
  return refusal('invalid_payload', `${describeDetails(subject, details)}.`, { details })
}

/** Throws a refusal unless each is a file that the caller may pass, as the gateway gave it. */
export async function checkReferences(
  stores: FileStores,
  caller: Caller,
  found: readonly FoundFile[],
  subject: Subject,
): Promise<void> {
  const ids = idsOf(found)
  if (ids.length > MAX_REFERENCES) {
    const message = `names more than ${MAX_REFERENCES} files. Send them in several runs`
    throw refuse(subject, [{ path: '', message }])
  }
  const known = new Map<string, FileReference>()
  await Promise.all(
    ids.filter(isFileId).map(async (id) => {
      const file = await stores.files.get(id)
      if (file?.reference && (await mayPass(stores, caller, file))) known.set(id, file.reference)
    }),
  )
  const details = found.flatMap(({ path, file }) => {
    const real = known.get(file.file_id)
    if (!real) return { path, message: UNKNOWN }
    const altered = FIELDS.find((field) => file[field] !== real[field])
    const message = `has an altered ${altered}. Pass the reference as the gateway gave it`
    return altered ? { path, message } : []
  })
  if (details.length > 0) throw refuse(subject, details)
}

/** Comes before the run is stored, so that no stored run has a file that may be collected. */
export async function nameForNewRun(
  stores: FileStores,
  { header, turn }: Pick<NewRun, 'header' | 'turn'>,
  found: readonly FoundFile[],
): Promise<void> {
  for (const holder of [
    runHolder(header),
    ...(turn ? [conversationHolder(turn.conversation)] : []),
  ]) {
    if (found.length > 0)
      refuseGone(await stores.files.name(holder, idsOf(found), Date.now()), found, 'input')
    if (header.rerun_of) await copyNames(stores, header.rerun_of, holder)
  }
}

/** Throws a refusal for the files that were deleted between their check and their naming. */
export function refuseGone(gone: string[], found: readonly FoundFile[], subject: Subject): void {
  if (gone.length === 0) return
  const lost = found.filter(({ file }) => gone.includes(file.file_id))
  const details = lost.map(({ path }) => ({ path, message: UNKNOWN }))
  throw refuse(subject, details)
}
