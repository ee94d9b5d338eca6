import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { SAMPLES } from '../../examples/demo/sales/samples.js'
import { report } from '../../examples/demo/sales/contract.js'
import { startGateway } from '../support/gateway.js'
import { python, salesAnalyzer } from './python.js'

describe.skipIf(!python)('sales-analyzer-v2', () => {
  it('reads tables as people save them', async () => {
    const env = { ...process.env, PYTHONPATH: 'examples/sales-analyzer' }
    const { stderr } = await promisify(execFile)(python!, ['test/examples/sales_table_test.py'], {
      env,
    })
    expect(stderr).toMatch(/Ran [1-9]\d* tests.*\s+OK/)
  })

  it('succeeds, is partial, or names an ambiguity, through a gateway', async () => {
    const gateway = await startGateway({ agents: { 'sales-analyzer-v2': salesAnalyzer } })
    const analyze = (text: string) =>
      gateway.run({ agent_id: 'sales-analyzer-v2', action: 'analyze_report', input: { text } })

    const clean = await analyze(SAMPLES['A clean CSV file'])
    expect(z.strictObject(report.shape).parse(clean.data).total).toBe('54121.75')
    expect(clean.data.top_movers[0]).toMatchObject({ item: 'Bookcase', change: '-3545.75' })
    const german = await analyze(SAMPLES['The same, from a German spreadsheet'])
    expect({ ...german.data, columns: ['Sales'], notes: [] }).toEqual(clean.data)
    const wide = await analyze(SAMPLES['The same, in Markdown with months across'])
    expect(wide.data).toEqual({ ...clean.data, columns: ['Jan 2024', 'Feb 2024', 'Mar 2024'] })

    expect((await analyze('Q3 sales fell 12%')).body.payload).toMatchObject({
      status: 'partial',
      metadata: { reason: expect.stringContaining('No sales table was found') },
    })
    const ambiguous = await analyze(SAMPLES['Ambiguous dates'])
    expect(ambiguous.code).toBe('invalid_payload')
    expect(ambiguous.text).toContain('2024-02-01 (day first) or 2024-01-02 (month first)')
  })
})
