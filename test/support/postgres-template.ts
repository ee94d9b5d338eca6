/** The data folder that each PostgreSQL server starts as a copy of, since initdb is slow. */
import { createHash, randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { exec, runProgram, serverFolder } from './postgres-programs.js'

const INITDB = '-D data -U postgres -E UTF8 --auth scram-sha-256 --pwfile password --no-sync'

/** As on most real servers, the gateway is no superuser, and text is not sorted by its bytes. */
const setup = (password: string) => `CREATE ROLE paperclip LOGIN PASSWORD '${password}'
CREATE DATABASE paperclip OWNER paperclip TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'
`

let made: Promise<{ data: string; password: string }> | undefined

/** It is kept in the user's cache folder. Both of its roles have `password`. */
export const template = () => (made ??= findOrMake())

async function findOrMake() {
  const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'paperclip')
  const recipe = [await runProgram('initdb', ['--version'], '/'), INITDB, setup('')].join()
  const hash = createHash('sha256').update(recipe).digest('hex').slice(0, 12)
  const folder = join(cache, `postgres-${hash}`)
  if (!existsSync(folder)) {
    mkdirSync(cache, { recursive: true })
    await make(folder)
  }
  return { data: join(folder, 'data'), password: readFileSync(join(folder, 'password'), 'utf8') }
}

async function make(folder: string): Promise<void> {
  const [work, password] = [serverFolder(), randomUUID()]
  const draft = `${folder}-${process.pid}`
  try {
    writeFileSync(join(work, 'password'), password)
    await runProgram('initdb', INITDB.split(' '), work)
    const single = '--single -F -D data -c exit_on_error=on postgres'
    await runProgram('postgres', single.split(' '), work, setup(password))
    await exec('cp', ['-R', work, draft])
    renameSync(draft, folder)
  } catch (error) {
    // Another process may have been quicker.
    if (!existsSync(folder)) throw error
  } finally {
    for (const path of [work, draft]) rmSync(path, { recursive: true, force: true })
  }
}
