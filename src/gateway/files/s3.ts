/** Blobs in a bucket of any S3-compatible service. */
import { Readable } from 'node:stream'
import { S3, S3ServiceException } from '@aws-sdk/client-s3'
import { Upload } from '@aws-sdk/lib-storage'
import type { Blobs } from './blobs.js'
import type { S3Settings } from './settings.js'

/** The most that S3 takes in one request. */
const MAX_PUT_BYTES = 5 * 1024 ** 3
const CONNECT_MS = 10_000
/** Longer than an uploader may stall, so that the fault is laid on the right side. */
const SILENCE_MS = 120_000

function ifMissing(error: unknown): undefined {
  const missing = ['NoSuchKey', 'NotFound', 'NoSuchUpload']
  if (error instanceof S3ServiceException && missing.includes(error.name)) return undefined
  throw error
}

export function s3Blobs(settings: S3Settings): Blobs {
  const { bucket: Bucket, prefix, endpoint, access_key_id, secret_access_key } = settings
  const client = new S3({
    endpoint,
    region: settings.region ?? process.env.AWS_REGION ?? 'us-east-1',
    forcePathStyle: settings.force_path_style ?? endpoint !== undefined,
    credentials: access_key_id
      ? { accessKeyId: access_key_id, secretAccessKey: secret_access_key! }
      : undefined,
    // In its `auto` mode the SDK asks the machine's metadata service where it runs.
    defaultsMode: 'standard',
    // Many services refuse the checksums that the SDK would put in a trailer.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    // The gateway logs each failure itself, and the SDK would write some to the console.
    logger: { debug() {}, info() {}, warn() {}, error() {} },
    requestHandler: {
      connectionTimeout: CONNECT_MS,
      socketTimeout: SILENCE_MS,
      // Each transfer holds a socket, so a cap would let a few slow callers hold up all others.
      httpAgent: { maxSockets: Infinity },
      httpsAgent: { maxSockets: Infinity },
    },
  })
  const at = (key: string) => ({ Bucket, Key: prefix + key })

  async function put(key: string, Body: Readable, ContentLength: number): Promise<void> {
    // The SDK pipes the body, and would wait for ever for one that has failed.
    const failed = new AbortController()
    Body.on('error', (error) => failed.abort(error))
    await client.putObject({ ...at(key), Body, ContentLength }, { abortSignal: failed.signal })
  }

  async function abortUploads(key: string): Promise<void> {
    const { Key } = at(key)
    const { Uploads = [] } = await client.listMultipartUploads({ Bucket, Prefix: Key })
    for (const { UploadId } of Uploads.filter((upload) => upload.Key === Key))
      await client.abortMultipartUpload({ Bucket, Key, UploadId }).catch(ifMissing)
  }

  return {
    place: `s3://${Bucket}/${prefix}`,
    async write(key, body, size) {
      const Body = Readable.from(body, { objectMode: false })
      try {
        if (size !== undefined && size <= MAX_PUT_BYTES) return await put(key, Body, size)
        // Parts of 5 MiB, one at a time, which bounds the memory of an upload.
        await new Upload({ client, params: { ...at(key), Body }, queueSize: 1 }).done()
      } finally {
        Body.destroy()
      }
    },
    async read(key, range) {
      const Range = range && `bytes=${range.start}-${range.end}`
      const found = await client.getObject({ ...at(key), Range }).catch(ifMissing)
      return found?.Body as Readable | undefined
    },
    has: (key) => client.headObject(at(key)).catch(ifMissing).then(Boolean),
    async remove(key, unfinished) {
      await client.deleteObject(at(key)).catch(ifMissing)
      if (unfinished) await abortUploads(key)
    },
    close: () => client.destroy(),
  }
}
