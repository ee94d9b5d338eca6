import { contest, errorsOf } from '../contest.js'
import { oneAtATime, printTimes, timeRatios } from '../echoes.js'
import { median, printTarget } from '../report.js'
import type { Scenario } from '../rig.js'
import { a2aSdk } from '../sides/a2a-sdk.js'
import { bareProxy } from '../sides/bare-proxy.js'
import { expressGateway } from '../sides/express-gateway.js'
import { onRedis, paperclip, withFullSync } from '../sides/paperclip.js'

export const latency: Scenario = async (rig, agent) => {
  const redis = onRedis(await rig.startRedis(), 1)
  const sides = [bareProxy, expressGateway, a2aSdk, paperclip, withFullSync, redis]
  const results = await contest(sides, oneAtATime, rig, agent)
  const express = results[sides.indexOf(expressGateway)]!
  const ours = results[sides.indexOf(paperclip)]!
  printTimes(results, express, "Of Express's time")
  printTarget(
    "with SQLite, a median no slower than the Express gateway's",
    median(timeRatios(ours, express)) <= 1,
  )
  return { errors: errorsOf(results) }
}
