/** The `uploads` section. */
import { z } from 'zod'
import { flag, httpUrl, text, whole } from '../config/values.js'

const GIB = 1024 ** 3

const s3 = z
  .strictObject({
    bucket: z.string().min(1),
    prefix: z
      .string()
      .regex(
        /^(\w[\w.-]*\/?)?(?:(?<=\/)\w[\w.-]*\/?)*$/,
        'must be a path such as paperclip/uploads',
      )
      .transform((prefix) => prefix.replace(/(?<=[^/])$/, '/'))
      .default(''),
    endpoint: httpUrl.optional(),
    region: z.string().min(1).optional(),
    access_key_id: text.optional(),
    secret_access_key: text.optional(),
    force_path_style: flag.optional(),
  })
  .superRefine(({ access_key_id: id, secret_access_key: secret }, context) => {
    if (id === undefined && secret === undefined) return
    const path = [id ? 'secret_access_key' : 'access_key_id']
    const message =
      'is needed too. Give both keys, or neither to use the credentials of the machine'
    if (!id || !secret) context.addIssue({ code: 'custom', path, message })
  })

export const uploadsSettings = z
  .strictObject({
    path: z.string().min(1).optional(),
    s3: s3.optional(),
    max_bytes: whole(1).default(GIB),
    max_bytes_per_user: whole(1).default(10 * GIB),
  })
  .refine(({ path, s3 }) => path === undefined || s3 === undefined, {
    path: ['path'],
    error: 'cannot be used together with s3. Remove one of them',
  })

export type UploadsSettings = z.output<typeof uploadsSettings>
export type S3Settings = z.output<typeof s3>
export type UploadLimits = Pick<UploadsSettings, 'max_bytes' | 'max_bytes_per_user'>
