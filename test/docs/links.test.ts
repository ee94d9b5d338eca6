import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, it } from 'vitest'
import { PAGES, proseOf, ROOT } from './manual.js'

function linksOf(page: string) {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, '')
  return [...prose.matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => {
    const [path, anchor] = link.split('#')
    return { link, anchor, file: path ? join(dirname(page), path) : page }
  })
}

/** As GitHub makes them: a repeated heading gets -1, -2 and so on. */
function anchorsOf(page: string): string[] {
  const slugs = [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  )
  return slugs.map((slug, at) => {
    const earlier = slugs.slice(0, at).filter((other) => other === slug).length
    return earlier ? `${slug}-${earlier}` : slug
  })
}

it.each(PAGES)('%s links only to files and headings that exist', (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) =>
      !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor)),
  )
  expect(broken.map(({ link }) => link)).toEqual([])
})

it.each(PAGES)('%s names only paths of the repository that exist', (page) => {
  const paths = proseOf(page).match(/(?<=`)(src|test|bench|examples|\.ci)\/[\w./-]*(?=`)/g) ?? []
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([])
})

it('reaches every page from the README', () => {
  const linked = linksOf('README.md').map(({ file }) => file)
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual(['README.md'])
})
