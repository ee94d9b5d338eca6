import { gzipSync } from 'node:zlib'
import { build, type Plugin } from 'esbuild'
import { expect, it } from 'vitest'

/** A bundler puts what is imported on demand into a chunk of its own. */
const withoutChunks: Plugin = {
  name: 'without-chunks',
  setup: (bundler) =>
    bundler.onResolve({ filter: /./ }, ({ kind }) =>
      kind === 'dynamic-import' ? { external: true } : undefined,
    ),
}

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
      plugins: [withoutChunks],
      bundle: true,
      minify: true,
      format: 'esm',
      platform: 'browser',
      metafile: true,
      write: false,
    })
    const inputs = Object.keys(metafile.inputs)
    expect(inputs).toContain('src/client/run.ts')
    expect(inputs).not.toContain('src/client/files/http.ts')
    expect(inputs).not.toContain('src/protocol/usage-meter.ts')
    expect(inputs.filter((path) => !/^src\/(client|protocol|react)\//.test(path))).toEqual([
      '<stdin>',
    ])
    expect(gzipSync(outputFiles[0]!.contents).length).toBeLessThan(bytes)
  },
)
