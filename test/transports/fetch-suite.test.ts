import { callerSuite } from './caller-suite.js'
import { fetchOf, ORIGIN } from './fetch-rig.js'
import { httpCaller } from './http-caller.js'

callerSuite({
  prepare: async () => ({ auth: 'none' }),
  connect: async ({ instance }, token) => httpCaller(ORIGIN, token, fetchOf(instance)),
  seesLeaving: true,
})
