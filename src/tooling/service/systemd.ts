import { WrongCall } from '../wrong-call.js'
import type { Service } from './service.js'

/** Every setting reads `%` as a specifier. */
const literal = (text: string): string => text.replaceAll('%', '%%')
const quoted = (text: string): string => `"${literal(text).replace(/["\\]/g, '\\$&')}"`
/** Only a command's arguments read `$` as a variable. Its program does not. */
const argument = (text: string): string => quoted(text).replaceAll('$', () => '$$')

export function systemdUnit(service: Service): string {
  const { name, user, directory, node, script, args, path, stopMs } = service
  const unfit = [directory, node, script, path, ...args].find((text) => /\p{Cc}/u.test(text))
  if (unfit !== undefined) {
    throw new WrongCall(`${JSON.stringify(unfit)} holds a control character. Rename it.`)
  }
  // The folder takes no quotes. Its last slash protects a space or a backslash before it.
  return `[Unit]
Description=Paperclip gateway (${name})
Wants=network-online.target
After=network-online.target

[Service]
Type=exec
User=${literal(user)}
WorkingDirectory=${literal(directory).replace(/\/?$/, '/')}
Environment=${quoted(`PATH=${path}`)}
# Optional: the variables that the configuration names, as NAME=value lines.
EnvironmentFile=-/etc/paperclip/${name}.env
ExecStart=${quoted(node)} ${[script, ...args].map(argument).join(' ')}
ExecReload=/bin/kill -HUP $MAINPID
Restart=always
RestartSec=2
# SIGTERM goes to the gateway alone, so that its agents can finish their runs.
KillMode=mixed
TimeoutStopSec=${Math.ceil(stopMs / 1000)}
NoNewPrivileges=true

[Install]
WantedBy=multi-user.target`
}
