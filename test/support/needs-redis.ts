import { beforeEach, inject } from 'vitest'

beforeEach(({ skip }) => skip(!inject('redisUrl'), 'redis-server is not installed'))
