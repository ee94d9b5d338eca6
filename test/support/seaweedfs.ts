import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { S3 } from '@aws-sdk/client-s3'
import { freePort } from './free-port.js'
import { findProgram } from './programs.js'

const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache')
const installed = join(cache, 'paperclip/seaweedfs/bin/weed')
const START_MS = 50_000

/** For `describe.skipIf(!weed)`. */
export const findSeaweed = () => (existsSync(installed) ? installed : findProgram('weed'))

/** A real S3 service on loopback, with one bucket and its files in `folder`. It needs no test runner. */
export async function startSeaweed(weed: string, folder: string) {
  const [accessKeyId, secretAccessKey, Bucket] = ['test-key', 'test-secret-key', 'uploads']
  const credentials = [{ accessKey: accessKeyId, secretKey: secretAccessKey }]
  const identities = [{ name: 'test', credentials, actions: ['Admin', 'Read', 'Write', 'List'] }]
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }))

  const ports = new Set<number>()
  while (ports.size < 8) ports.add(await freePort())
  const names = ['s3', 'master', 'volume', 'filer'].flatMap((of) => [
    `${of}.port`,
    `${of}.port.grpc`,
  ])
  const flags = {
    ...Object.fromEntries([...ports].map((port, at) => [names[at], port])),
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    'master.telemetry': false,
    'master.peers': 'none',
    'master.volumeSizeLimitMB': 1024,
    'volume.max': 30,
    'volume.minFreeSpace': '100MiB',
    dir: folder,
    s3: true,
    's3.config': join(folder, 's3.json'),
    's3.port.iceberg': 0,
    's3.localSocket': join(folder, 's3.sock'),
    'filer.localSocket': join(folder, 'filer.sock'),
  }
  const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`)
  const child = spawn(weed, [`-logdir=${folder}`, 'server', ...args], {
    cwd: folder,
    stdio: 'ignore',
  })
  const exited = once(child, 'exit')

  const endpoint = `http://127.0.0.1:${[...ports][0]}`
  const client = new S3({
    endpoint,
    region: 'us-east-1',
    forcePathStyle: true,
    defaultsMode: 'standard',
    credentials: { accessKeyId, secretAccessKey },
  })
  async function stop() {
    client.destroy()
    child.kill('SIGKILL')
    await exited
  }

  for (const until = Date.now() + START_MS; ; await sleep(100)) {
    try {
      await client.headBucket({ Bucket }).catch(() => client.createBucket({ Bucket }))
      await client.putObject({ Bucket, Key: 'ready', Body: 'x'.repeat(100_000) })
      break
    } catch (cause) {
      if (Date.now() < until && child.exitCode === null) continue
      await stop()
      throw new Error('SeaweedFS did not start.', { cause })
    }
  }
  return {
    /** For `uploads.s3`. With keys of its own, the SDK looks for no others. */
    settings: {
      endpoint,
      bucket: Bucket,
      access_key_id: accessKeyId,
      secret_access_key: secretAccessKey,
    },
    client,
    pid: child.pid!,
    stop,
  }
}
