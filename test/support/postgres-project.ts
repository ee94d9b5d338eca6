/** The global setup of the `postgres` project: one real server for all of its tests. */
import type { TestProject } from 'vitest/node'
import { QUICK, startPostgres } from './postgres.js'
import { findProgram } from './programs.js'

declare module 'vitest' {
  interface ProvidedContext {
    /** Present only in the `postgres` project. */
    postgresUrl?: string
  }
}

export default async function setup(project: TestProject) {
  if (!findProgram('initdb')) return
  // Each test leaves a schema, which is not worth vacuuming.
  const settings = { ...QUICK, shared_buffers: '128MB', autovacuum: 'off', max_connections: 200 }
  const postgres = await startPostgres({ settings })
  project.provide('postgresUrl', postgres.url)
  return () => postgres.close()
}
