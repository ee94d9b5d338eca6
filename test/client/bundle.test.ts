import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { expect, it } from 'vitest'

it.each([
  ['createClient alone', "export { createClient } from './client/index.js'", 10_500],
  [
    'the client and the hooks',
    "export * from './client/index.js'; export * from './react/index.js'",
    14_000,
  ],
])(
  'bundles %s small for a browser, with no Zod, Ajv or server code',
  async (_, contents, bytes) => {
    const { metafile, outputFiles } = await build({
      stdin: { contents, resolveDir: 'src' },
      external: ['react'],
      bundle: true,
      minify: true,
      format: 'esm',
      platform: 'browser',
      metafile: true,
      write: false,
    })
    const inputs = Object.keys(metafile.inputs)
    expect(inputs).toContain('src/client/run.ts')
    expect(inputs).not.toContain('src/protocol/usage-meter.ts')
    expect(inputs.filter((path) => !/^src\/(client|protocol|react)\//.test(path))).toEqual([
      '<stdin>',
    ])
    expect(gzipSync(outputFiles[0]!.contents).length).toBeLessThan(bytes)
  },
)
