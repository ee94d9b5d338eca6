import { beforeEach, inject } from 'vitest'

const url = inject('redisUrl') ?? inject('postgresUrl')

beforeEach(({ skip }) => skip(!url, "the store's server is not installed"))
