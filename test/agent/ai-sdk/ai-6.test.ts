import { chatSuite } from './suite.js'

chatSuite(6)
