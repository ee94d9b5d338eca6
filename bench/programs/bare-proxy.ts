/**
 * The least that can stand between a caller and the agent: it gives the request an id, forwards it
 * on a kept-alive connection, and returns the result. It checks, stores and logs nothing.
 */
import { forwardTo, serveCalls } from './proxy.js'

serveCalls(forwardTo(process.argv[2]!))
