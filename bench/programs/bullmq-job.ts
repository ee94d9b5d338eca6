/** The bare proxy, with a BullMQ job around its call. It keeps no journal, and no result. */
import { Queue, QueueEvents, Worker } from 'bullmq'
import { Redis } from 'ioredis'
import { forwardTo, serveCalls } from './proxy.js'

const forward = forwardTo(process.argv[2]!)
const connection = new Redis(process.argv[3]!, { maxRetriesPerRequest: null })
const queue = new Queue<string, string>('calls', { connection }).setMaxListeners(0)
const events = new QueueEvents('calls', { connection })
new Worker<string, string>('calls', ({ data }) => forward(data), { connection, concurrency: 1000 })
await events.waitUntilReady()

serveCalls(async (text) => {
  // Kept for a moment: a job that is gone before the wait begins counts as missing.
  const job = await queue.add('call', text, { removeOnComplete: 1000 })
  return job.waitUntilFinished(events)
})
