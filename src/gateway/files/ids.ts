import { randomBytes } from 'node:crypto'

export const newFileId = (): string => `pcf-${randomBytes(16).toString('hex')}`

export const isFileId = (id: string): boolean => /^pcf-[\da-f]{32}$/.test(id)
