/** Whether the gateway could keep files. It writes nothing. */
import { accessSync, constants, statSync } from 'node:fs'
import pTimeout from 'p-timeout'
import type { LoadedConfig } from '../../gateway/config/load.js'
import { openBlobs, uploadsFolder } from '../../gateway/files/open-blobs.js'
import { StartupError } from '../../gateway/startup-error.js'
import { messageOf } from '../../protocol/failures.js'
import { failed, inGatewaysWords, ok, warning, type Check } from './check.js'
import { nearestExisting } from './sqlite.js'

export async function checkUploads(config: LoadedConfig, timeoutMs: number): Promise<Check[]> {
  return [config.uploads.s3 ? await checkBucket(config, timeoutMs) : checkFolder(config)]
}

function checkFolder(config: LoadedConfig): Check {
  const folder = uploadsFolder(config)
  const named = config.uploads.path !== undefined
  try {
    const found = nearestExisting(folder)
    if (!statSync(found).isDirectory()) throw new Error(`${found} is not a folder`)
    accessSync(found, constants.W_OK | constants.X_OK)
  } catch (error) {
    const message = `Files cannot be kept in ${folder}: ${messageOf(error)}.`
    // With no path of its own, this gateway may never be sent a file.
    return (named ? failed : warning)('uploads', message, 'Set uploads.path to a writable folder.')
  }
  if (named || config.store.type === 'sqlite') return ok('uploads', `Files go to ${folder}.`)
  const shared =
    'If you use files with more than one gateway, set uploads.s3 or a shared uploads.path.'
  return ok('uploads', `Files go to ${folder}. ${shared}`)
}

async function checkBucket(config: LoadedConfig, timeoutMs: number): Promise<Check> {
  let blobs
  try {
    blobs = await openBlobs(config)
    // Only a GET tells a missing bucket from a missing key.
    const read = await pTimeout(blobs.read('doctor'), { milliseconds: timeoutMs })
    read?.destroy()
    return ok('uploads', `${blobs.place} answers.`)
  } catch (error) {
    if (error instanceof StartupError)
      return failed('uploads', ...inGatewaysWords(error, 'Install the AWS SDK.'))
    const message = `${blobs?.place} cannot be read: ${messageOf(error).replace(/\.$/, '')}.`
    return failed('uploads', message, 'Check the endpoint, region, bucket and keys in uploads.s3.')
  } finally {
    blobs?.close()
  }
}
