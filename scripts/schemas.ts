// Writes schemas/ from the source. Run it with `npm run schemas`.
import { writeFileSync } from 'node:fs'
import { schemaFiles } from './schemas.files.js'

for (const [name, text] of Object.entries(schemaFiles())) {
  writeFileSync(new URL(`../schemas/${name}`, import.meta.url), text)
}
