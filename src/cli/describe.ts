/** Tool calls and usage, each as one line of text. */
import type { ToolEvent, UsageEvent } from '../protocol/messages.js'

export function describeTool({ name, status, input, output, error }: ToolEvent): string {
  if (status === 'running') return `${name}(${JSON.stringify(input) ?? ''})`
  if (status === 'completed') return `${name} gave ${JSON.stringify(output) ?? 'nothing'}`
  return `${name} failed${error ? `: ${error}` : ''}`
}

export const describeUsage = ({ input_tokens, output_tokens, model }: UsageEvent): string =>
  `${input_tokens} tokens in, ${output_tokens} out${model ? ` (${model})` : ''}`
