/** The global setup of the `redis` project: one real server for all of its tests. */
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { TestProject } from 'vitest/node'
import { findProgram } from './programs.js'
import { startRedis } from './redis.js'

declare module 'vitest' {
  interface ProvidedContext {
    /** Present only in the `redis` project. */
    redisUrl?: string
  }
}

export default async function setup(project: TestProject) {
  const program = findProgram('redis-server')
  if (!program) return
  const folder = mkdtempSync(join(tmpdir(), 'paperclip-redis-'))
  // Redis stops answering while a busy disk keeps its fsync waiting.
  const flags = ['--appendfsync', 'no', '--auto-aof-rewrite-percentage', '0']
  const redis = await startRedis(folder, flags, program)
  project.provide('redisUrl', redis.url)
  return async () => {
    await redis.stop()
    rmSync(folder, { recursive: true })
  }
}
