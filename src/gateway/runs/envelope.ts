import { z } from 'zod'
import { anyEnvelope } from '../../protocol/schemas.js'

/** The outer form of callers' and agents' messages. Compiled here, so that agents do not pay for it. */
export const ENVELOPE = z.compile(anyEnvelope)
