import { serveStdio } from 'paperclip-protocol/agent'
import { agent } from './agent.js'

serveStdio(agent)
