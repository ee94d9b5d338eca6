/** About what a value that is not text takes, and what each string takes beside its text. */
const VALUE_BYTES = 8

/** About how many bytes a JSON value takes in memory. It makes no copy of the value. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return VALUE_BYTES + value.length
  let size = VALUE_BYTES
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item)
  else if (typeof value === 'object' && value !== null) {
    for (const key in value) size += key.length + sizeOf(value[key as keyof object])
  }
  return size
}

export function textLength(entries: readonly { json: string }[]): number {
  let length = 0
  for (const { json } of entries) length += json.length
  return length
}
