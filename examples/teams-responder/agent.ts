import { createAgent } from 'paperclip-protocol/agent'
import { teamsResponder } from './contract.js'

function count(text: string, granularity: 'word' | 'sentence'): string {
  let total = 0
  for (const { segment } of new Intl.Segmenter(undefined, { granularity }).segment(text)) {
    if (/[\p{L}\p{N}]/u.test(segment)) total++
  }
  return `**${total}** ${granularity}${total === 1 ? '' : 's'}`
}

export const agent = createAgent(teamsResponder, {
  async respond_to_message({ text }) {
    if (!text) return { text: 'Send me some text, and I will count its words.' }
    return { text: `That is ${count(text, 'word')} in ${count(text, 'sentence')}.` }
  },
})
