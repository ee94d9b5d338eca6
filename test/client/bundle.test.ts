import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { expect, it } from 'vitest'

it('bundles small for a browser, with no Zod, Ajv or server code', async () => {
  const { metafile, outputFiles } = await build({
    entryPoints: ['src/client/index.ts'],
    bundle: true,
    minify: true,
    format: 'esm',
    platform: 'browser',
    metafile: true,
    write: false,
  })
  const inputs = Object.keys(metafile.inputs)
  expect(inputs).toContain('src/client/run.ts')
  expect(inputs.filter((path) => !/^src\/(client|protocol)\//.test(path))).toEqual([])
  expect(gzipSync(outputFiles[0]!.contents).length).toBeLessThan(6000)
})
