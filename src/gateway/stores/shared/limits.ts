/** Figures that hold for both of the stores that gateways share. */

/** A gateway that has named a job has this long to add it, before another one does. */
export const ADD_JOB_MS = 2_000
/** A request up to this size comes with its lease, which saves asking for it. */
export const SMALL_REQUEST_BYTES = 8 * 1024
