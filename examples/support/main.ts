import { serveStdio } from 'paperclip-protocol/agent'
import { supportAgent } from './agent.js'

serveStdio(supportAgent(process.env))
