/** The edges that the configuration can turn on. */
import type { OpenEdge } from './edge.js'
import { openFiles } from './files/edge.js'

export const EDGES: OpenEdge[] = [openFiles]
