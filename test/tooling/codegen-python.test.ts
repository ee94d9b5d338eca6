import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createClient } from 'paperclip-protocol/client'
import { createGateway } from 'paperclip-protocol/gateway'
import { describe, expect, it, onTestFinished } from 'vitest'
import { canonicalJson } from '../../src/protocol/json.js'
import { compileSchema } from '../../src/protocol/validator.js'
import { generate } from '../../src/tooling/codegen/index.js'
import { pascal } from '../../src/tooling/codegen/model.js'
import { isPortable } from '../../src/tooling/codegen/python-pattern.js'
import { missing, python, sdk } from '../python/python.js'
import { chatContract, chatWork } from '../support/chat-work.js'
import { tempFolder } from '../support/folder.js'
import { anySchema, contractOf, EXACT, HOSTILE, LOOSE, near, seeded } from './codegen-cases.js'

const random = seeded(1)
const RANDOM = Object.fromEntries(
  Array.from({ length: 60 }, (_, i) => [`random_${i}`, anySchema(random)]),
)

function run(args: string[], cwd?: string, input?: string) {
  const { status, stdout, stderr } = spawnSync(python, args, {
    cwd,
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    timeout: 55_000,
  })
  expect(status, stdout.slice(0, 4000) + stderr).toBe(0)
  return stdout
}

function generated(contract) {
  const folder = tempFolder()
  writeFileSync(join(folder, 'models.py'), generate(contract, 'python').code)
  return folder
}

/** Seeded values for each schema, with what the gateway and the models make of each. */
function judged(schemas) {
  const random = seeded(2)
  const cases = Object.entries(schemas).flatMap(([name, schema]) => {
    const validate = compileSchema(schema as never)
    return Array.from({ length: 150 }, () => {
      const value = near(random, schema)
      // JSON may write the integer 2 as 2.0.
      const text =
        Number.isSafeInteger(value) && random.chance(0.5) ? `${value}.0` : JSON.stringify(value)
      return { name, text, value, fits: !validate(value) }
    })
  })
  const input = JSON.stringify(cases.map(({ name, text }) => [`${pascal(name)}Output`, text]))
  const verdicts = JSON.parse(
    run(['test/tooling/codegen-judge.py', generated(contractOf(schemas))], undefined, input),
  )
  return cases.map((each, index) => ({ ...each, got: verdicts[index] }))
}

/** A model must take a value that fits and give it back unchanged, and refuse any other. */
function disagreements(cases) {
  const wrong = cases.filter(
    ({ value, fits, got }) =>
      canonicalJson(got) !== canonicalJson(fits ? [[value], [value]] : [[], []]),
  )
  return [
    ...new Map(
      wrong.map(({ name, text, got }) => [name, `${name}: ${text} gave ${JSON.stringify(got)}`]),
    ).values(),
  ]
}

describe.skipIf(missing)('generated Python', () => {
  it('agrees with the gateway on hard schemas', () => {
    expect(generate(contractOf(EXACT), 'python').gaps).toEqual([])
    const cases = judged(EXACT)
    expect(disagreements(cases)).toEqual([])
    const lacking = (fits) =>
      Object.keys(EXACT).filter(
        (name) => !cases.some((each) => each.name === name && each.fits === fits),
      )
    expect([lacking(true), lacking(false)]).toEqual([['nothing'], ['anything']])
  })

  it("agrees with the gateway on a chat action's messages", () => {
    expect(generate(chatContract, 'python').gaps).toEqual([])
    const cases = judged({ chat: chatWork.input })
    expect(disagreements(cases)).toEqual([])
    expect(new Set(cases.map(({ fits }) => fits)).size).toBe(2)
  })

  it('agrees with the gateway on random schemas', () => {
    const cases = judged(RANDOM)
    expect(disagreements(cases)).toEqual([])
    expect(cases.filter(({ fits }) => fits).length / cases.length).toBeCloseTo(0.5, 0)
  })

  it('names each rule that it leaves out, and still takes every good value', () => {
    const { code, gaps } = generate(contractOf(LOOSE), 'python')
    expect(gaps.toSorted()).toEqual([
      'anchor/output/properties/a/$ref',
      'format/output/format',
      'letters/output/pattern',
      'not/output/not',
      'overlap/output/oneOf',
      'patterned/output/patternProperties',
    ])
    for (const gap of gaps) expect(code).toContain(`# - ${gap}\n`)
    expect(disagreements(judged(LOOSE).filter(({ fits }) => fits))).toEqual([])
  })

  it('passes mypy --strict, which then finds a wrong field', () => {
    const folder = generated(contractOf({ ...EXACT, ...LOOSE, ...RANDOM, chat: chatWork.input }))
    // Under --strict, an ignore that nothing needs is an error.
    const use = `from models import ScalarsOutput, TreeOutput
tree = TreeOutput(name="a", children=[TreeOutput(name="b")])
TreeOutput(name=1)  # type: ignore[arg-type]
TreeOutput()  # type: ignore[call-arg]
tree.nmae  # type: ignore[attr-defined]
ScalarsOutput().text.upper()  # type: ignore[union-attr]
`
    writeFileSync(join(folder, 'use.py'), use)
    expect(run(['-m', 'mypy', '--strict', 'models.py', 'use.py'], folder)).toContain('Success')
  })

  it('types an agent of the Python SDK, whose contract then says the same', async () => {
    const folder = generated({
      agent_id: 'echo',
      version: '1',
      actions: {
        echo: { input: EXACT.renamed, output: EXACT.renamed, events: { said: EXACT.words } },
      },
    })
    const agent = `from models import EchoInput, EchoOutput, EchoSaidEvent
from paperclip_protocol import Run, paperclip_action

@paperclip_action("echo", events={"said": EchoSaidEvent})
def echo(given: EchoInput, run: Run) -> EchoOutput:
    run.emit("said", EchoSaidEvent(say=""))
    return EchoOutput.model_validate(given.model_dump())
`
    writeFileSync(join(folder, 'echo.py'), agent)
    const command = [python, '-m', 'paperclip_protocol', 'serve', folder]
    const gateway = await createGateway({
      paperclip: { log_level: 'error', handshake_timeout_ms: 20_000 },
      store: { type: 'sqlite', path: join(folder, 'runs.db') },
      agents: { echo: { type: 'stdio', command, env: { PYTHONPATH: `${sdk}:${folder}` } } },
    })
    onTestFinished(() => gateway.close())
    const client = createClient({ url: await gateway.listen({ port: 0 }) })
    await gateway.ready()
    for (const input of [{}, { from: 1, _id: null, more: [] }]) {
      expect((await client.call('echo', 'echo', input)).data).toEqual(input)
    }
    await expect(client.call('echo', 'echo', { from: null })).rejects.toMatchObject({
      code: 'invalid_payload',
    })
    const { actions } = (await client.agents())[0]!
    expect(actions.echo).toMatchObject({
      output: { properties: { from: { type: 'integer' } } },
      events: { said: { properties: { say: { description: HOSTILE, enum: [HOSTILE, ''] } } } },
    })
  })

  it('describes itself by schemas that judge values as the source does', () => {
    const script = `import json, models, sys
names = json.load(sys.stdin)
print(json.dumps([[getattr(models, n).model_json_schema(mode=m) for m in ("validation", "serialization")] for n in names]))`
    const names = JSON.stringify(Object.keys(EXACT).map((name) => `${pascal(name)}Output`))
    const described = JSON.parse(run(['-c', script], generated(contractOf(EXACT)), names))
    const random = seeded(3)
    const differing = Object.entries(EXACT).filter(([, schema], index) => {
      const validators = [schema, ...described[index]].map(compileSchema)
      const values = Array.from({ length: 150 }, () => near(random, schema))
      return values.some(
        (value) => new Set(validators.map((validate) => !validate(value))).size > 1,
      )
    })
    expect(differing.map(([name]) => name)).toEqual([])
  })
})

it.each([
  '\\p{L}',
  '(a)\\1',
  '(?<=a+)b',
  '[^]',
  '[]',
  'a{,2}',
  '[\\w-.]',
  '[\\S]',
  '\\u{1F600}',
  '\\Z',
])('leaves the pattern %s to the gateway', (pattern) => expect(isPortable(pattern)).toBe(false))
