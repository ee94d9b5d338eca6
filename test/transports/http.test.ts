import { callerSuite } from './caller-suite.js'
import { httpCaller } from './http-caller.js'

callerSuite({ connect: async ({ url }, token) => httpCaller(url, token), seesLeaving: true })
