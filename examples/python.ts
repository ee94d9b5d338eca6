import { spawnSync } from 'node:child_process'

/** The command of a Python that can run the SDK, or why there is none. */
export function findPython(): { command?: string; problem?: string } {
  let problem = 'none was found'
  for (const command of process.env.PYTHON ? [process.env.PYTHON] : ['python3', 'python']) {
    const { output } = spawnSync(command, ['--version'], { encoding: 'utf8', timeout: 20_000 })
    const [version, major, minor] = /Python (\d+)\.(\d+)/.exec(output?.join('') ?? '') ?? []
    if (Number(major) === 3 && Number(minor) >= 10) return { command }
    if (version) problem = `${command} is ${version}`
  }
  return { problem }
}
