import { findPython } from '../../examples/python.js'
import { findProgram } from '../support/programs.js'

/** For `skipIf(!python)`: one that is new enough for the SDK. In CI there must be one. */
export const python = findPython().command ?? findProgram('python3.10')

export const salesAnalyzer = {
  type: 'stdio',
  command: [python, '-m', 'paperclip_protocol', 'serve', 'examples/sales-analyzer'],
  cwd: process.cwd(),
  env: { PYTHONPATH: 'python' },
}
