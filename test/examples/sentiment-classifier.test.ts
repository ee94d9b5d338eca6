import { expect, it } from 'vitest'
import { classify } from '../../examples/sentiment-classifier/lexicon.js'
import { sentimentService } from '../../examples/sentiment-classifier/service.js'
import { serve } from '../support/servers.js'

it.each([
  ['GREAT lamp', 'positive', 1],
  ['Not very good', 'negative', -1],
  ['It isn’t bad', 'positive', 1],
  ['Not cheap, but good', 'positive', 1],
  ['Not only good', 'positive', 1],
  ['No one told me it was this good', 'positive', 1],
  ['Nice, but late and damaged', 'negative', -0.33],
  ['A constructor', 'neutral', 0],
  ['', 'neutral', 0],
])('classifies "%s" as %s', (text, label, score) => {
  expect(classify(text)).toMatchObject({ label, score })
})

it('answers plain JSON, and refuses anything else', async () => {
  const url = `${await serve(sentimentService)}/classify`
  const post = (body: string) => fetch(url, { method: 'POST', body })
  expect(await (await post('{"text":"Never late"}')).json()).toEqual({
    result: { label: 'positive', score: 1, positive: ['not late'], negative: [] },
  })
  for (const body of ['{', 'null', '{"text":1}']) expect((await post(body)).status).toBe(400)
  expect((await post(' '.repeat(1_000_001))).status).toBe(413)
  expect((await fetch(url)).status).toBe(405)
  expect((await fetch(`${url}/more`)).status).toBe(404)
})
