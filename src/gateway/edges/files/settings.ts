import { z } from 'zod'
import { duration, text, whole } from '../../config/values.js'

const folder = text.refine((path) => path !== '', 'must name a folder')

export const filesSettings = z.strictObject({
  inbox: folder,
  outbox: folder,
  incomplete_ms: duration.default(10_000),
  max_concurrent: whole(1).default(16),
})

export type FilesSettings = z.output<typeof filesSettings>
