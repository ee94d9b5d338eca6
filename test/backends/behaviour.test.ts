/// <reference types="vite/types/importMeta.d.ts" />
import { behavesLikeAnAgent } from './behaviour.js'
import type { Subject } from './subject.js'

const files = import.meta.glob<Subject | Subject[]>('./subjects/*.ts', {
  eager: true,
  import: 'default',
})

for (const subject of Object.values(files).flat()) behavesLikeAnAgent(subject)
