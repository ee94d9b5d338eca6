import type { Node } from 'estree'
import { own } from '../../protocol/json.js'
import { isFunction } from '../handlers.js'
import { partsOf } from '../parts.js'
import { payloadsIn } from '../payloads.js'
import { defineRule } from '../rule.js'
import { globalName } from '../trace.js'

const BASE64 = 'Send its bytes as a base64 string'
const FIXES: Record<string, string> = {
  Date: 'Send its toISOString()',
  Map: 'Send Object.fromEntries(map)',
  Set: 'Send [...set]',
  RegExp: 'Send its source',
  URL: 'Send its href',
  URLSearchParams: 'Send Object.fromEntries(params)',
  FormData: 'Send Object.fromEntries(form)',
  Headers: 'Send Object.fromEntries(headers)',
  Response: 'Send the data itself',
  Promise: 'Await it',
  Error: 'Send its message, or throw an AgentError',
  BigInt: 'Send it as a string',
  Symbol: 'Send a string',
  Function: 'Send its result, or leave it out',
  Float32Array: 'Send [...array]',
  Float64Array: 'Send [...array]',
  ArrayBuffer: BASE64,
  Uint8Array: BASE64,
  Buffer: BASE64,
  Blob: BASE64,
  File: BASE64,
}

function typeOf(node: Node): string | undefined {
  if (isFunction(node) || node.type === 'ClassExpression') return 'Function'
  if (node.type === 'UnaryExpression' && node.operator === '-') return typeOf(node.argument)
  if (node.type === 'Literal') {
    return 'regex' in node ? 'RegExp' : 'bigint' in node ? 'BigInt' : undefined
  }
  if (node.type === 'NewExpression') return globalName(node.callee)?.replace(/^\w+Error$/, 'Error')
  if (node.type !== 'CallExpression') return undefined
  const maker = /^(BigInt|Symbol)$|^(Buffer)\.(?:from|alloc|concat)$/.exec(
    globalName(node.callee) ?? '',
  )
  return maker?.[1] ?? maker?.[2]
}

function isNotFinite(node: Node): boolean {
  const number = node.type === 'UnaryExpression' && node.operator === '-' ? node.argument : node
  return /^(Number\.)?(NaN|Infinity|(POSI|NEGA)TIVE_INFINITY)$/.test(globalName(number) ?? '')
}

export const jsonPayloads = defineRule(
  'Disallow values that JSON cannot carry in inputs, events and results',
  {
    type: 'JSON cannot carry this {{type}}. {{fix}}.',
    number: 'JSON cannot carry NaN or Infinity. Send null or a string.',
    gap: 'JSON cannot carry undefined in an array. Send null, or leave the item out.',
  },
  (calls, report) => {
    for (const payload of payloadsIn(calls)) {
      for (const { node, at, depth } of partsOf(payload)) {
        const type = typeOf(node) ?? ''
        // A handler may return a promise of its result.
        if (type === 'Promise' && depth === 0 && payload.kind === 'result') continue
        const fix = own(FIXES, type)
        if (fix) report(at, 'type', { type, fix })
        if (isNotFinite(node)) report(at, 'number')
        const items = node.type === 'ArrayExpression' ? node.elements : []
        if (items.some((item) => !item || globalName(item) === 'undefined')) report(at, 'gap')
      }
    }
  },
)
