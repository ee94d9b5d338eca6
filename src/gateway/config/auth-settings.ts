import { z } from 'zod'
import { check } from '../../protocol/issues.js'
import { isObject } from '../../protocol/json.js'
import { httpUrl } from './values.js'

const word = z.string().min(1)

const claim = word.refine(
  (name) => !name.startsWith('/') || !/~(?![01])/.test(name),
  'is not a JSON Pointer: write ~ as ~0, and a / within a name as ~1',
)

const jwt = z
  .strictObject({
    // Whoever has a public key could sign with it, were it taken as a shared secret.
    secret: word
      .refine(
        (value) => !value.includes('-----BEGIN'),
        'holds a PEM key, but must be a shared secret. For a key pair, use jwks_url',
      )
      .optional(),
    jwks_url: httpUrl.optional(),
    issuer: word.optional(),
    audience: word.optional(),
    audience_claim: claim.optional(),
    scope_claim: claim.optional(),
  })
  .refine(
    ({ secret, jwks_url }) => (secret === undefined) !== (jwks_url === undefined),
    'needs either secret or jwks_url',
  )
  .refine(({ audience, audience_claim }) => !audience_claim || audience, {
    path: ['audience_claim'],
    error: 'needs audience beside it, which says what the claim must hold',
  })

export const login = z
  .strictObject({
    jwt: jwt.optional(),
    cookie: z
      .string()
      .regex(/^[^\s;=]+$/, 'must be the name of a cookie')
      .optional(),
    forward_url: httpUrl.optional(),
    claims: z.array(word).default([]),
    tenant_claim: claim.optional(),
  })
  .refine(({ jwt, forward_url }) => !(jwt && forward_url), 'takes jwt or forward_url, not both')

export type JwtSettings = z.output<typeof jwt>

// Not a union, which would report a misspelt key as a failure to be "none".
export const authSettings = z
  .custom<'none' | z.input<typeof login>>(
    (value) => value === 'none' || isObject(value),
    'must be "none", or hold jwt or forward_url',
  )
  .transform((value, context) => {
    if (value === 'none') return value
    const checked = check(login, value)
    if (!checked.details) return checked.value
    for (const { path, message } of checked.details) {
      context.addIssue({ code: 'custom', path: path.split('/').slice(1), message })
    }
    return z.NEVER
  })
