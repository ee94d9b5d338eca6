/**
 * To name a file is to store a link to it from a run or a conversation, which is then its holder. A
 * holder keeps the file from being collected, and its agent may read the file. Only the gateway names
 * files, so a reference that an agent makes up gives it nothing.
 */
import { findFiles } from '../../protocol/files.js'
import { maySee, type Caller } from '../runs/caller.js'
import { conversationOf } from '../runs/conversations/turns.js'
import { findRun, parentOf } from '../runs/family.js'
import type { RunHeader, RunKey } from '../runs/run.js'
import type { ConversationKey } from '../stores/conversation-store.js'
import { holderKey, type Holder, type StoredFile } from '../stores/file-store.js'
import type { Store } from '../stores/store.js'
import { isFileId } from './ids.js'

export type FileStores = Pick<Store, 'files' | 'runs' | 'conversations'>

const PAGE = 200
/** How many of a file's holders are looked through for one in particular. */
const MOST_NAMES = 1_000

export const runHolder = ({ id, created_at }: RunKey): Holder => ({ id, created_at })

export const conversationHolder = ({
  user,
  conversation_id,
  created_at,
}: ConversationKey & { created_at: number }): Holder => ({ user, conversation_id, created_at })

/** The run, and its conversation if it is a turn. */
async function holdersOf(stores: FileStores, header: RunHeader): Promise<Holder[]> {
  const conversation = header.turn && (await stores.conversations.get(conversationOf(header)))
  return [runHolder(header), ...(conversation ? [conversationHolder(conversation)] : [])]
}

export async function holderExists(stores: FileStores, holder: Holder): Promise<boolean> {
  if (!('conversation_id' in holder)) return (await findRun(stores.runs, holder)) !== undefined
  return (await stores.conversations.get(holder))?.created_at === holder.created_at
}

/**
 * Names files for a run and for its ancestors, which may be given them and may outlast it. Gives the
 * ids of any that are gone, and then names none.
 */
export async function nameForFamily(
  stores: FileStores,
  header: RunHeader,
  ids: readonly string[],
): Promise<string[]> {
  if (ids.length === 0) return []
  for (const holder of await holdersOf(stores, header)) {
    const gone = await stores.files.name(holder, ids, Date.now())
    if (gone.length > 0) return gone
  }
  const parent = await parentOf(stores.runs, header)
  return parent ? nameForFamily(stores, parent.header, ids) : []
}

async function* pagesNamedBy({ files }: FileStores, run: RunKey): AsyncIterable<string[]> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const ids = await files.namedBy(runHolder(run), after, PAGE)
    if (ids.length > 0) yield ids
    after = ids[PAGE - 1]
  }
}

/** For a rerun, whose steps may hold any file of the run that it repeats. */
export async function copyNames(stores: FileStores, from: RunKey, to: Holder): Promise<void> {
  for await (let ids of pagesNamedBy(stores, from)) {
    while (ids.length > 0) {
      const gone = await stores.files.name(to, ids, Date.now())
      ids = gone.length > 0 ? ids.filter((id) => !gone.includes(id)) : []
    }
  }
}

/** For a result from the cache. Gives false if one of its files is gone, so that it cannot serve. */
export async function shareResult(
  stores: FileStores,
  result: unknown,
  from: RunKey,
  to: RunHeader,
): Promise<boolean> {
  const ids = [...new Set(findFiles(result).map(({ file }) => file.file_id))].filter(isFileId)
  for (const id of ids) if (!(await stores.files.isNamed(runHolder(from), id))) return false
  return (await nameForFamily(stores, to, ids)).length === 0
}

/** For a turn that has been blanked: its conversation gives up the files that no other turn shows. */
export async function releaseTurn(stores: FileStores, header: RunHeader): Promise<void> {
  const { files, conversations } = stores
  const spare = new Set<string>()
  for await (const ids of pagesNamedBy(stores, header)) for (const id of ids) spare.add(id)
  const conversation = spare.size > 0 && (await conversations.get(conversationOf(header)))
  if (!conversation) return
  for (let n = conversation.turns; n > 0 && spare.size > 0; n--) {
    const turn = await conversations.branch(conversation, n, 1)
    for (const { file } of findFiles(turn)) spare.delete(file.file_id)
  }
  const key = holderKey(conversationHolder(conversation))
  for (const id of spare) {
    const names = await files.names(id, MOST_NAMES)
    await files.unname(
      id,
      names.filter(({ holder }) => holderKey(holder) === key),
    )
  }
}

/** Whether the caller may put the file in an input or an answer. An agent has only those of its run. */
export async function mayPass(
  stores: FileStores,
  caller: Caller,
  file: StoredFile,
): Promise<boolean> {
  if (!caller.parent) return file.user === caller.user
  const run = await findRun(stores.runs, caller.parent)
  for (const holder of run ? await holdersOf(stores, run.header) : [])
    if (await stores.files.isNamed(holder, file.file_id)) return true
  return false
}

/** A user may also read the files of what they may see, such as a supervisor's answer to their run. */
export async function mayRead(
  stores: FileStores,
  caller: Caller,
  file: StoredFile,
): Promise<boolean> {
  if (caller.admin || (await mayPass(stores, caller, file))) return true
  for (const { holder } of caller.parent ? [] : await stores.files.names(file.file_id, PAGE)) {
    if ('conversation_id' in holder) {
      if (holder.user === caller.user && (await holderExists(stores, holder))) return true
    } else {
      const run = await findRun(stores.runs, holder)
      if (run && maySee(caller, run.header)) return true
    }
  }
  return false
}
