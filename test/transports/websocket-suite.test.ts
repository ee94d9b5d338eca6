import { callerSuite } from './caller-suite.js'
import { openSocket } from './websocket-caller.js'

callerSuite({ connect: ({ url }, token) => openSocket(url, { token }), seesLeaving: true })
