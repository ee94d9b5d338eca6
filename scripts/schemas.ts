// Writes schemas/, the payloads' types and the manual's defaults. Run it with `npm run schemas`.
import { writeFileSync } from 'node:fs'
import { schemaFiles } from './schemas.files.js'
import { settingsPages } from './schemas.manual.js'
import { payloadTypes, TYPES_FILE } from './schemas.types.js'

for (const [name, text] of Object.entries(schemaFiles())) {
  writeFileSync(new URL(`../schemas/${name}`, import.meta.url), text)
}
writeFileSync(TYPES_FILE, await payloadTypes())
for (const [path, text] of await settingsPages()) writeFileSync(path, text)
