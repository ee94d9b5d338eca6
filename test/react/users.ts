import { SignJWT } from 'jose'

const secret = 'a secret that is long enough for HS256'

export const auth = { jwt: { secret }, cookie: 'login' }

export const tokenFor = (sub: string) =>
  new SignJWT({ sub })
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime('1h')
    .sign(new TextEncoder().encode(secret))
