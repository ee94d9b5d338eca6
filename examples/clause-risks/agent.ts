import { createAgent } from 'paperclip-protocol/agent'
import { clauseRisks } from './contract.js'

const CONCERNS = {
  'An indemnity': /\bindemnif(y|ies)\b|hold [^.]{0,40}harmless|使[^。]{0,20}免受损/i,
  'Unlimited liability': /unlimited liability|liability [^.]{0,20}unlimited|无限(连带)?责任/i,
  'Automatic renewal': /automatically renew|renews? automatically|auto-renew|自动(续|顺延)/i,
  'Automatic termination': /automatically terminate|terminates? automatically|自动(终止|解除)/i,
  'One-sided discretion': /sole discretion|without (prior )?notice|单方面?(解除|变更|修改)/i,
  'A penalty': /liquidated damages|late (fee|charge)|违约金|滞纳金/i,
  'No warranty': /without warrant|no warrant|\bas is["”]|不作任何(保证|担保)/i,
}

export const agent = createAgent(clauseRisks, {
  async flag_risks({ clauses }) {
    const risks = []
    for (const { text, ...heading } of clauses) {
      const words = text.replace(/\s+/g, ' ')
      for (const [concern, pattern] of Object.entries(CONCERNS)) {
        const at = words.search(pattern)
        if (at < 0) continue
        risks.push({ ...heading, concern, excerpt: words.slice(Math.max(0, at - 60), at + 100) })
      }
    }
    return { risks }
  },
})
