import { usePaperclipAgent } from 'paperclip-protocol/react'
import type { Sentiment } from '../../sentiment-classifier/lexicon.js'
import { RunCard } from '../run-card.js'
import { Samples } from '../samples.js'
import { useDraft } from '../use-draft.js'

const SAMPLES = {
  'A pleased customer':
    'Delivery was late, but the bookcase is sturdy and easy to build. No problems so far, and I would recommend it.',
  'A displeased customer':
    "The lamp looks nice, but it arrived damaged. Support was slow and wasn't helpful.",
  'Sarcasm, which it gets wrong':
    'Oh, wonderful. Three legs for a four-legged stool. Just perfect.',
}

export function SentimentPage() {
  const [text, setText] = useDraft('review text', SAMPLES['A pleased customer'])
  // The service has no contract, so this is the hook's untyped form.
  const run = usePaperclipAgent({ storage_key: 'sentiment' })
  const result = run.data as Sentiment | undefined

  function change(next: string) {
    run.reset()
    setText(next)
  }

  return (
    <>
      <h1>Classify a review</h1>
      <p className="lead">
        A plain REST service that knows nothing of Paperclip, joined by configuration alone.
      </p>
      <div className="columns">
        <Samples
          label="Review text"
          className="short"
          note="The samples are invented. Write your own, in English."
          samples={SAMPLES}
          text={text}
          onChange={change}
        />
        <RunCard
          title="Sentiment"
          hint="Counts good and bad words from a short list. “Not good” counts as bad."
          run={run}
          verb="Classify"
          onStart={() =>
            void run.execute({
              agent_id: 'sentiment-classifier',
              action: 'classify',
              input: { text },
            })
          }
        >
          {result && <Verdict {...result} />}
        </RunCard>
      </div>
    </>
  )
}

function Verdict({ label, score, ...words }: Sentiment) {
  return (
    <>
      <dl className="figures">
        <div>
          <dt>Label</dt>
          <dd className={label}>{label}</dd>
        </div>
        <div>
          <dt>Score, from −1 to 1</dt>
          <dd>{score.toFixed(2).replace('-', '−')}</dd>
        </div>
      </dl>
      {(['positive', 'negative'] as const).map((tone) => (
        <p key={tone}>
          <small>Counted as {tone}</small>
          {words[tone].join(', ') || 'No words'}
        </p>
      ))}
    </>
  )
}
