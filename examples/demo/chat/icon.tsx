const PATHS = {
  add: 'M10 4v12M4 10h12',
  attach:
    'M15.5 9.5l-5.7 5.7a3.5 3.5 0 0 1-5-5l6-6a2.3 2.3 0 0 1 3.3 3.3l-5.8 5.8a1.1 1.1 0 0 1-1.6-1.6l5-5',
  back: 'M12 5l-5 5 5 5',
  done: 'M4.5 10.5l3.5 3.5 7.5-8',
  cross: 'M5.5 5.5l9 9M14.5 5.5l-9 9',
  delete: 'M4 6h12M8 6V4h4v2M5.5 6l.7 10h7.6l.7-10',
  edit: 'M4 16l.8-3.4L13.4 4 16 6.6l-8.6 8.6zM11.7 5.7l2.6 2.6',
  forward: 'M8 5l5 5-5 5',
  list: 'M3.5 5.5h13M3.5 10h13M3.5 14.5h8',
  regenerate: 'M15.8 11.5a6 6 0 1 1-1.3-5.5L16 7.5M16 3.5v4h-4',
  send: 'M10 16V4.5M5 9l5-5 5 5',
  stop: 'M6 6h8v8H6z',
  wait: 'M10 3.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM10 6.5V10l2.5 1.5',
}

type Name = keyof typeof PATHS

export function Icon({ name }: { name: Name }) {
  return (
    <svg className={`icon ${name}`} viewBox="0 0 20 20" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  )
}

type Props = { icon: Name; label: string } & React.ComponentProps<'button'>

export function IconButton({ icon, label, ...rest }: Props) {
  return (
    <button type="button" className="quiet" aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  )
}
