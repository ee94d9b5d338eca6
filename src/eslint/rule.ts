import type { Rule } from 'eslint'
import type { CallExpression, Node } from 'estree'
import { enter, moduleOf } from './modules.js'

export type Report = (node: Node, messageId: string, data?: Record<string, string>) => void

/** `node`, unless it is in another file than `fallback`, where no report could point at it. */
export const near = (node: Node, fallback: Node): Node =>
  moduleOf(node).code === moduleOf(fallback).code ? node : fallback

/** A rule that looks at all the calls of a file, and reports each finding once. */
export function defineRule(
  description: string,
  messages: Record<string, string>,
  check: (calls: CallExpression[], report: Report) => void,
): Rule.RuleModule {
  return {
    meta: { type: 'problem', docs: { description, recommended: true }, messages, schema: [] },
    create(context) {
      enter(context)
      const calls: CallExpression[] = []
      const reported = new Set<string>()
      const report: Report = (node, messageId, data) => {
        const finding = JSON.stringify([node.range, messageId, data])
        if (!reported.has(finding)) context.report({ node, messageId, data })
        reported.add(finding)
      }
      return {
        CallExpression: (node) => void calls.push(node),
        'Program:exit': () => check(calls, report),
      }
    },
  }
}
