// Writes schemas/ and the payloads' types from the source. Run it with `npm run schemas`.
import { writeFileSync } from 'node:fs'
import { schemaFiles } from './schemas.files.js'
import { payloadTypes, TYPES_FILE } from './schemas.types.js'

for (const [name, text] of Object.entries(schemaFiles())) {
  writeFileSync(new URL(`../schemas/${name}`, import.meta.url), text)
}
writeFileSync(TYPES_FILE, await payloadTypes())
