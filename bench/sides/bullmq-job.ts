import { paperclipDialect, type Side } from './side.js'

export const bullmqJob = (redisUrl: string): Side => ({
  name: 'Plain BullMQ job',
  start: (rig, agent) => rig.startProgram('bullmq-job', agent.url, redisUrl),
  ...paperclipDialect,
})
