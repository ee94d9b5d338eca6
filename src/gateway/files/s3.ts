/** Blobs in a bucket of any S3-compatible service. */
import { Readable } from 'node:stream'
import { S3, S3ServiceException } from '@aws-sdk/client-s3'
import type { Blobs } from './blobs.js'
import type { S3Settings } from './settings.js'

/** The most that S3 takes in one request. */
const MAX_PUT_BYTES = 5 * 1024 ** 3
/** The least that it takes as a part. */
const PART_BYTES = 5 * 1024 ** 2
const CONNECT_MS = 10_000
/** Longer than an uploader may stall, so that a slow uploader is not reported as a failure of S3. */
const SILENCE_MS = 120_000

function ifMissing(error: unknown): undefined {
  const missing = ['NoSuchKey', 'NotFound', 'NoSuchUpload']
  if (error instanceof S3ServiceException && missing.includes(error.name)) return undefined
  throw error
}

/** Gives at least one part. All are the same buffer, so each must be sent before the next is read. */
async function* partsOf(body: AsyncIterable<Uint8Array>): AsyncIterable<Buffer> {
  const part = Buffer.allocUnsafe(PART_BYTES)
  let filled = 0
  for await (let chunk of body) {
    while (chunk.length > 0) {
      if (filled === PART_BYTES) {
        yield part
        filled = 0
      }
      const taken = chunk.subarray(0, PART_BYTES - filled)
      part.set(taken, filled)
      filled += taken.length
      chunk = chunk.subarray(taken.length)
    }
  }
  yield part.subarray(0, filled)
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

  /** The SDK's own `Upload` makes a new buffer for each part, and that garbage swells the process. */
  async function putInParts(key: string, body: AsyncIterable<Uint8Array>): Promise<void> {
    const Parts: { PartNumber: number; ETag?: string }[] = []
    let UploadId: string | undefined
    for await (const Body of partsOf(body)) {
      if (!UploadId && Body.length < PART_BYTES)
        return void (await client.putObject({ ...at(key), Body }))
      UploadId ??= (await client.createMultipartUpload(at(key))).UploadId
      const PartNumber = Parts.length + 1
      const { ETag } = await client.uploadPart({ ...at(key), UploadId, PartNumber, Body })
      Parts.push({ PartNumber, ETag })
    }
    await client.completeMultipartUpload({ ...at(key), UploadId, MultipartUpload: { Parts } })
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
      if (size === undefined || size > MAX_PUT_BYTES) return putInParts(key, body)
      const Body = Readable.from(body, { objectMode: false })
      await put(key, Body, size).finally(() => Body.destroy())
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
